"""Each network's forward step, written once for NumPy and JAX."""

from lindley.live.networks.anchored import Anchored
from lindley.live.networks.bookmarked import Bookmarked
from lindley.live.networks.fixed import Fixed
from lindley.live.networks.pooled import Pooled
from lindley.live.networks.tabled import Tabled

NETWORKS = (Anchored, Bookmarked, Fixed, Pooled, Tabled)
