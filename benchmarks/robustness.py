"""The share of its information that a policy keeps when one design in ten is a random one.

python benchmarks/robustness.py [BUNDLED POLICY ...]
"""

import sys

from shares import share

import lindley
from lindley.compute.disturbed import Disturbed

BUNDLED = ("location-finding", "discounting", "discounting-survey", "death-process")


if __name__ == "__main__":
    for name in sys.argv[1:] or BUNDLED:
        policy, model = lindley.load(name), getattr(lindley.models, name.replace("-", "_"))()
        whole, disturbed = (
            lindley.evaluate(each, model, rollouts=512) for each in (policy, Disturbed(policy, 0.1))
        )
        print(
            f"| `{name}` | {whole.lower:.2f} | {disturbed.lower:.2f} | {share(disturbed, whole)} |"
        )
