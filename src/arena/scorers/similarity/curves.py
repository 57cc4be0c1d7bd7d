"""Maps measurements onto scores from 0 to 1."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise


def curve(x: float, points: Sequence[tuple[float, float]]) -> float:
    """Straight lines between the points, level beyond them."""
    for (x0, y0), (x1, y1) in pairwise(points):
        if x <= x1:
            return y0 + (y1 - y0) * max(0.0, x - x0) / (x1 - x0)
    return points[-1][1]


def logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def logit(probability: float) -> float:
    return math.log(max(probability, 1e-4) / max(1 - probability, 1e-4))
