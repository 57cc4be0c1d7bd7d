"""The model API answers 429, several times in a row."""

from arena.faults.base import ModelFault


class ModelRateLimit(ModelFault):
    happened = "was rate limited"
    place, ranks = 1, (5, 5)
