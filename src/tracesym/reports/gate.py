"""Verdicts for CI. A gate passes only on evidence."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from tracesym.model.kinds import Kind
from tracesym.model.notices import Notice

_NOTHING_JUDGED = Notice(
    "nothing-judged",
    "There is no sample to judge.",
    "Check that the test runs during the recording, and that the filters leave something.",
    invalidates_totals=True,
)


class GateVerdict(StrEnum):
    """What a gate decided. Each is equal to its text."""

    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"


class Judged(NamedTuple):
    """One thing that a gate looked at: a `process`, a `kind` of profile, and its `heap`, if any."""

    process: str
    kind: Kind | None
    heap: str


class Gate(NamedTuple):
    """A gate's decision.

    verdict, passed: the decision, and whether it is a pass.
    threshold, reason: the limit that was applied, and the grounds for the verdict in words.
    judged: what was looked at.
    doubts: the notices that make the verdict inconclusive. `reason` is the first one's message.
    """

    passed: bool
    threshold: str
    reason: str
    verdict: GateVerdict
    judged: tuple[Judged, ...]
    doubts: tuple[Notice, ...] = ()

    @property
    def fix(self) -> str:
        """How to get a verdict, if this one is inconclusive."""
        return self.doubts[0].fix if self.doubts else ""

    def considering(self, notices: Sequence[Notice]) -> "Gate":
        """Decide again with more notices, which can only take a pass away."""
        if not self.passed:
            return self
        return decide(self.threshold, self.reason, self.judged, False, notices)


def decide(
    threshold: str,
    finding: str,
    judged: Iterable[Judged],
    has_failed: bool,
    notices: Iterable[Notice],
) -> Gate:
    """A proven failure stands. Otherwise, any notice that invalidates totals rules out a pass."""
    judged = tuple(dict.fromkeys(judged))
    if has_failed:
        return Gate(False, threshold, finding, GateVerdict.FAILED, judged)
    notices = list(notices) if judged else [*notices, _NOTHING_JUDGED]
    if doubts := tuple(notice for notice in notices if notice.invalidates_totals):
        return Gate(False, threshold, doubts[0].message, GateVerdict.INCONCLUSIVE, judged, doubts)
    return Gate(True, threshold, finding, GateVerdict.PASSED, judged)
