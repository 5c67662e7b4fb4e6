"""Storing notices and provenance as comments, since pprof files and tables have no fields for them.

A notice is `Warning: MESSAGE Fix: FIX {FACTS} [totals unreliable: CODE]`, where FACTS is JSON.
Files of format version 2 have no FACTS, and their fix follows the message with no `Fix:`.
The provenance is JSON after `#tracesym`. pprof does not show a comment that starts with `#`.
"""

import json
import re
from collections.abc import Iterable
from typing import TypedDict

from tracesym.base.phrases import spelled
from tracesym.model.notices import FILTER_UNMATCHED, NO_EFFECT, Notice
from tracesym.model.profile import Profile
from tracesym.model.provenance import Provenance

_PROVENANCE = "#tracesym "
_FIX = " Fix: "
_FACTS = {"code": str, "pid": int, "process": str}
_WARNING = re.compile(
    r'Warning: (?P<text>.*?)(?: (?P<facts>\{"code": [^\n]{1,2000}\}))?'
    r"(?: \[totals unreliable: (?P<invalidating_code>[a-z-]+)\])?",
    re.DOTALL,
)


class Commented(TypedDict):
    """The fields of a Profile that a pprof file stores in its comments."""

    comments: tuple[str, ...]
    notices: tuple[Notice, ...]
    provenance: Provenance | None


def stored_comments(profile: Profile) -> list[str]:
    """Encode notes, warnings and provenance as pprof comments. Omit warnings of no-op options."""
    idle = FILTER_UNMATCHED, NO_EFFECT
    faults = (it for it in profile.notices if it.invalidates_totals or it.code not in idle)
    comments = [*map(_as_comment, faults), *profile.comments]
    if profile.provenance:
        facts = {name: value for name, value in profile.provenance._asdict().items() if value}
        comments.append(_PROVENANCE + json.dumps(facts))
    return comments


def in_comments(stored: Iterable[str]) -> Commented:
    comments, notices, provenances = [], [], []
    for comment in stored:
        if match := _WARNING.fullmatch(comment):
            notices.append(_as_notice(match))
        elif comment.startswith(_PROVENANCE):
            provenances.append(_as_provenance(comment.removeprefix(_PROVENANCE)))
        else:
            comments.append(comment)
    # Several provenances mean that another program merged an unknown number of files.
    provenance = provenances[0] if len(provenances) == 1 else None
    return Commented(comments=tuple(comments), notices=tuple(notices), provenance=provenance)


def _as_provenance(text: str) -> Provenance | None:
    try:
        facts, defaults = json.loads(text), Provenance()._asdict()
        typed = {name: type(usual)(facts.get(name, usual)) for name, usual in defaults.items()}
        for name in ("filters", "threads", "times", "uneven"):
            typed[name] = tuple(map(str, typed[name]))
        return Provenance(**typed)
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        return None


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
        return notice  # The JSON was edited and is invalid, but the warning still applies.
