"""Notices as comments, which is the only place for them in a pprof file or in tables.

The form is `Warning: MESSAGE Fix: FIX {FACTS} [totals unreliable: CODE]`, where FACTS is JSON.
Files of format version 2 have no FACTS, and their fix follows the message with no `Fix:`.
"""

import json
import re
from collections.abc import Iterable

from tracesym.base.phrases import spelled
from tracesym.model.notices import FILTER_UNMATCHED, Notice
from tracesym.model.profile import Profile

_FIX = " Fix: "
_FACTS = {"code": str, "pid": int, "process": str, "lost_share": float}
_WARNING = re.compile(
    r'Warning: (?P<text>.*?)(?: (?P<facts>\{"code": [^\n]{1,2000}\}))?'
    r"(?: \[totals unreliable: (?P<invalidating_code>[a-z-]+)\])?",
    re.DOTALL,
)


def stored_comments(profile: Profile) -> list[str]:
    """Return the comments to write. A filter that changed nothing is no fault of the data."""
    faults = (it for it in profile.notices if it.code != FILTER_UNMATCHED or it.invalidates_totals)
    return [*map(_as_comment, faults), *profile.comments]


def split_comments(stored: Iterable[str]) -> tuple[tuple[str, ...], tuple[Notice, ...]]:
    """Return the plain comments and the notices among the comments of a file."""
    comments, notices = [], []
    for comment in stored:
        if match := _WARNING.fullmatch(comment):
            notices.append(_as_notice(match))
        else:
            comments.append(comment)
    return tuple(comments), tuple(notices)


def _as_comment(notice: Notice) -> str:
    facts = {name: getattr(notice, name) for name in _FACTS if getattr(notice, name)}
    fix = _FIX + spelled(notice.fix) if notice.fix else ""
    mark = f" [totals unreliable: {notice.code}]" if notice.invalidates_totals else ""
    return f"Warning: {spelled(notice.message)}{fix} {json.dumps(facts)}{mark}"


def _as_notice(match: re.Match[str]) -> Notice:
    text, code = match["text"], match["invalidating_code"]
    message, _, fix = text.rpartition(_FIX) if _FIX in text else (text, "", "")
    notice = Notice(code or "warning", message, fix, invalidates_totals=code is not None)
    try:
        facts = json.loads(match["facts"] or "{}")
        return notice._replace(**{key: _FACTS[key](facts[key]) for key in facts.keys() & _FACTS})
    except (ValueError, TypeError, OverflowError, RecursionError):
        return notice  # Someone edited the facts, but the warning still stands.
