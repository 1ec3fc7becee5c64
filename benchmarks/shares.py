"""One score as a share of another, on the same simulated participants."""

import lindley


def share(score: lindley.Score, reference: lindley.Score) -> str:
    ratio = score.lower / reference.lower
    residuals = score.gains[0] - ratio * reference.gains[0]
    error = residuals.std() / len(residuals) ** 0.5 / reference.lower
    return f"{ratio:.1%} ± {error:.1%}"
