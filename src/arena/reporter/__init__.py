"""A report in each of its forms."""

from arena.reporter.save import save_report

__all__ = ["save_report"]
