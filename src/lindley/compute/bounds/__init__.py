"""Estimators of how much a rollout reveals: the truth's log likelihood, less the log evidence."""

from lindley.compute.bounds.adaptive import Adaptive
from lindley.compute.bounds.annealed import Annealed
from lindley.compute.bounds.contrastive import Contrastive
from lindley.compute.bounds.quadrature import Quadrature
from lindley.compute.bounds.sequential import Sequential

ESTIMATORS = {
    estimator.name: estimator
    for estimator in (Contrastive, Adaptive, Sequential, Annealed, Quadrature)
}
