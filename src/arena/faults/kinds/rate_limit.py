"""The tool asks its caller to slow down, and does nothing."""

from arena.faults.base import ToolFault


class ToolRateLimited(ConnectionError):
    status_code = 429
    retry_after = 0.1


class RateLimit(ToolFault):
    happened = "was rate limited"
    error, message = ToolRateLimited, "failed: 429 Too Many Requests, retry shortly"
    http = (429, "too many requests, retry shortly")
    http_headers = (("retry-after", "1"),)
    place, lasting_place = 6, 15
    ranks = (5, 4)
