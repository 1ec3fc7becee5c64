"""Built-in models. Each is written as a user would write it, with its constants as arguments."""

from lindley.models.ces import ces
from lindley.models.death_process import death_process
from lindley.models.discounting import discounting
from lindley.models.discounting_survey import discounting_survey
from lindley.models.location_finding import location_finding
from lindley.models.pharmacokinetics import pharmacokinetics
from lindley.models.psychometric import psychometric

__all__ = [
    "ces",
    "death_process",
    "discounting",
    "discounting_survey",
    "location_finding",
    "pharmacokinetics",
    "psychometric",
]
