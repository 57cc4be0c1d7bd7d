"""The model asks for a tool with arguments that are no JSON."""

from arena.faults.base import ModelFault


class ModelBadArguments(ModelFault):
    happened = "gave broken tool arguments"
    place, ranks = 6, (3, 3)
