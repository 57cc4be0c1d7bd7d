"""What a logged tool result holds, and whether it is an error."""

import ast
import json
import re
from typing import Any

from arena.models.conditions import is_error
from arena.models.values import plain

_LONGEST_REPR = 100_000
_ERROR_TEXT = re.compile(
    r"""\W{0,3}(?:
        (?:(?:tool|api|server|http|network|connection|internal)\s)?
        (?:[\w.]{0,60}(?:error|exception)|failed|failure|fatal)\s*(?:[:(\]!]|-\s|\.?$|\d{3}\b)
      | error\s+(?:executing|calling|running|invoking|while|occurred|code)\b
      | an\s+(?:unexpected\s+)?error\s+(?:has\s+)?occurred
      | traceback\s\(most\srecent
      | (?:http\s)?[45]\d\d\s(?:bad|forbidden|gateway|internal|not\sfound|service|too\smany|unauth)
      | (?:service\s(?:temporarily\s)?unavailable | internal\sserver\serror | too\smany\srequests
          | bad\sgateway | gateway\stimeout | connection\s(?:refused|reset(?:\sby\speer)?)
        )\s*(?:[:.,(!]|$)
      | (?:[45]\d\d\s(?:client|server)\serror | (?:client|server)\serror\s'[45]\d\d)
      | \d+\svalidation\serrors?\b
      | tool\s(?:call|use|execution)\s(?:was\s)?(?:not\sapproved|rejected|denied|cancell?ed|failed)
      | the\suser\s(?:doesn't\swant\sto\sproceed | (?:denied|rejected)\s(?:the|this)\stool)
      | (?:permission|access)\sdenied | rate\slimit\s(?:exceeded|reached)
      | (?:the\s)?(?:request\s|connection\s|operation\s|tool\s)?timed\sout | timeout\s*(?::|$|after)
    )""",
    re.IGNORECASE | re.VERBOSE,
)


def decoded(value: Any) -> Any:
    """The data in a text, whether a logger wrote it with `json.dumps` or with `str`."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        if len(value) > _LONGEST_REPR or not value.lstrip().startswith(("{'", "[{'")):
            return value
    try:
        return plain(ast.literal_eval(value.strip()))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return value


def reads_as_error(result: Any) -> bool:
    """OpenAI's format has no error flag, so the result itself has to say so."""
    if isinstance(result, str):
        return _ERROR_TEXT.match(result.strip()[:200]) is not None
    return isinstance(result, dict) and is_error(result)
