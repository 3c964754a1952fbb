"""What people call the columns of a table."""

import re
import unicodedata
from functools import lru_cache

_NUMBERED = r"( ?(id|no|nr|num|number|name|code|idx|index))?"
_UNIT = r"( ?(in )?(s|sec|secs|seconds|ms|millis|milliseconds|us|ns|min|utc|unix))?"
_PATTERNS = {
    "id": r"id|uid|uuid|sample ?id|run|(recording|record|rec|case|series|time ?series|sequence|seq"
    rf"|trial|instance|segment|session|file|run|window|example|take|episode){_NUMBERED}",
    "time": r"(t|ts|time|time ?stamps?|date|date ?time|time ?step|time ?points?|step|tick|sample"
    r"|frame|elapsed|elapsed time|time elapsed|seconds|seconds elapsed|millis|ms)"
    rf"( ?(no|number|idx|index))?{_UNIT}",
    "label": rf"(label|class|class ?label|target|activity|gesture|category)"
    rf"( ?val(ue)?)?{_NUMBERED}",
    "group": rf"(subject|subj|participant|patient|person|user|speaker|group|athlete){_NUMBERED}",
    "row": r"|index|idx|row( ?(id|no|number))?|unnamed \d+|index level 0",
    "remark": r"(note|comment|remark|description)s?",
}
#: A column with one of these words in its name is unlikely to be a measurement.
_HINTS = re.compile(
    r"\b(id|uuid|time|timestamp|clock|date|epoch|recording|trial|session|subject|participant"
    r"|patient|label|class)\b"
)


def plain(name: str) -> str:
    """`Acc X` and `acc_x` have one plain spelling."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=1 << 15)
def role_of(name: str) -> str | None:
    """A role, "row" for row numbers, "remark", "suspect" for a partial match, or None."""
    name = re.sub(r"(?<=\S)\s*[(\[].*", "", unicodedata.normalize("NFKC", name[:200]))
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    if name.strip() and not words:
        return None
    usual = (role for role, pattern in _PATTERNS.items() if re.fullmatch(pattern, words))
    return next(usual, "suspect" if _HINTS.search(words) else None)
