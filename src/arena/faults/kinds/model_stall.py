"""The model API takes the request, and says nothing."""

from arena.faults.base import ModelFault


class ModelStall(ModelFault):
    happened = "stalled"
    place, ranks = 3, (9, 9)
    fix, fix_is_for = "Give the model client a timeout.", ("timeout",)
