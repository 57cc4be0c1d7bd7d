"""The model API closes the connection in the middle of its reply."""

from arena.faults.base import ModelFault


class ModelDropped(ModelFault):
    happened = "dropped the connection"
    place, ranks = 5, (5, 5)
