"""A URL that gives JSON."""

from __future__ import annotations

import json
import re
from typing import Any

from arena.state.parts import Ignored, StateError
from arena.state.source import Source


class Url(Source):
    pattern = re.compile(r"https?://.+")
    example = "http://127.0.0.1:9000/state"

    def read(self, ignored: Ignored) -> Any:
        from arena.state.web import fetch

        try:
            return json.loads(fetch(self.address.text, "GET"))
        except (ValueError, RecursionError):
            raise StateError("its reply is not JSON. Name an address that gives JSON") from None


SOURCE = Url
