"""Verdicts for CI. A gate passes only if the recording could have shown a failure."""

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
    """The verdict of a CI gate. Each member compares equal to its string value."""

    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"


class Judged(NamedTuple):
    """A profile that a gate checked, given by its `process`, its `kind` and its `heap`, if any."""

    process: str
    kind: Kind | None
    heap: str


class Gate(NamedTuple):
    """The decision of a CI gate.

    verdict, passed: the gate's verdict, and whether that verdict is a pass.
    threshold, reason: the limit that was applied, and a sentence that explains the verdict.
    judged: the profiles that the gate checked.
    doubts: the notices that make the verdict inconclusive. The first supplies `reason`.
    """

    passed: bool
    threshold: str
    reason: str
    verdict: GateVerdict
    judged: tuple[Judged, ...]
    doubts: tuple[Notice, ...] = ()

    @property
    def fix(self) -> str:
        """Advice on how to get a verdict if the gate is inconclusive, or else an empty string."""
        return (self.doubts[0].fix or "Record again, without that fault.") if self.doubts else ""

    def considering(self, notices: Sequence[Notice]) -> "Gate":
        """Decide again with more notices, which can only turn a pass into inconclusive."""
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
    """Return a verdict. Short of a failure, a notice that invalidates totals rules out a pass."""
    judged = tuple(dict.fromkeys(judged))
    if has_failed:
        return Gate(False, threshold, finding, GateVerdict.FAILED, judged)
    notices = list(notices) if judged else [*notices, _NOTHING_JUDGED]
    if doubts := tuple(notice for notice in notices if notice.invalidates_totals):
        return Gate(False, threshold, doubts[0].message, GateVerdict.INCONCLUSIVE, judged, doubts)
    return Gate(True, threshold, finding, GateVerdict.PASSED, judged)
