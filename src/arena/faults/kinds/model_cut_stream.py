"""The model's stream ends in good order, half way through its reply."""

from arena.faults.base import ModelFault


class ModelCutStream(ModelFault):
    happened = "had its stream cut short"
    place, ranks = 4, (3, 3)
