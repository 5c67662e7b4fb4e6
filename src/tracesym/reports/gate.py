"""Pass or fail decisions for CI. A pass requires a recording that could have shown a failure."""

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
    """Whether a CI check passed, failed or was inconclusive. Members equal their string values."""

    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"


class Judged(NamedTuple):
    """A profile that a CI check examined, identified by `process`, `kind` and `heap` (if any)."""

    process: str
    kind: Kind | None
    heap: str


class Gate(NamedTuple):
    """The outcome of a CI check for leaks or for growth in cost.

    verdict, passed: passed, failed or inconclusive, and whether the check passed.
    threshold, reason: the limit that was applied, and a sentence that explains the verdict.
    judged: the profiles that were checked.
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
        """Advice on how to get a pass or a fail if the CI check is inconclusive, or else ""."""
        return (self.doubts[0].fix or "Record again, without that fault.") if self.doubts else ""

    def considering(self, notices: Sequence[Notice]) -> "Gate":
        """Return this CI verdict given more warnings, which can only make a pass inconclusive."""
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
    """Return a CI verdict. A warning that the totals are unreliable makes a pass inconclusive."""
    judged = tuple(dict.fromkeys(judged))
    if has_failed:
        return Gate(False, threshold, finding, GateVerdict.FAILED, judged)
    notices = list(notices) if judged else [*notices, _NOTHING_JUDGED]
    if doubts := tuple(notice for notice in notices if notice.invalidates_totals):
        return Gate(False, threshold, doubts[0].message, GateVerdict.INCONCLUSIVE, judged, doubts)
    return Gate(True, threshold, finding, GateVerdict.PASSED, judged)
