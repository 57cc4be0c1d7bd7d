"""The field types that the proxies' settings share."""

from __future__ import annotations

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from arena.models.fields import Text


def web_address(url: str) -> str:
    parts = urlsplit(re.sub(r"(?<=//)[^/]*@", "", url))  # A masked password would not parse.
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("must be an http:// or https:// address")
    return url


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise ValueError("must be the name of an environment variable, such as SHOP_URL")
    return name


def _host_and_port(address: str) -> str:
    found = re.fullmatch(r"(?:http://)?(?:([\w.-]*|\[[\da-fA-F:]+\]):)?(\d{1,5})/?", address)
    if not found or not 0 < int(found[2]) < 2**16:
        raise ValueError("must be a host and a port, such as 127.0.0.1:9100")
    return f"{found[1] or '127.0.0.1'}:{int(found[2])}"


Url = Annotated[Text, AfterValidator(web_address)]
Variable = Annotated[Text, AfterValidator(_variable)]
Listen = Annotated[Text, AfterValidator(_host_and_port)]
