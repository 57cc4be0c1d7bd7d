"""Arena's own regular expressions."""

import re
from functools import cache


@cache
def pattern(source: str, flags: int = re.IGNORECASE) -> re.Pattern[str]:
    """Compile on first use, so that importing a scorer costs nothing."""
    return re.compile(source, flags)
