from tests.scorers.conftest import semantic

__all__ = ["semantic"]
