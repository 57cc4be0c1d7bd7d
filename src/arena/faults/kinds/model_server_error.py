"""The model API answers with a server error, several times in a row."""

from arena.faults.base import ModelFault


class ModelServerError(ModelFault):
    happened = "answered with server errors"
    place, ranks = 2, (2, 2)
    typical = True
