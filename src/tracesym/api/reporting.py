"""The answers that are worked out from profiles, traces and logs."""

from tracesym.crashes.naming import Backtrace, NativeFrame, addr, stack
from tracesym.reports.callers import Call, Callers, Neighbourhood, callers
from tracesym.reports.diff import Change, Diff, diff
from tracesym.reports.flamegraph.layers import write_flamegraph
from tracesym.reports.gate import Gate, GateVerdict, Judged
from tracesym.reports.leaks.growth import Verdict
from tracesym.reports.leaks.ranking import Growth, Leaks
from tracesym.reports.leaks.report import leaks
from tracesym.reports.merge import Merged, Skipped, merge
from tracesym.reports.retainers.paths import RootPath, Step
from tracesym.reports.retainers.report import Retainer, Retainers, retainers
from tracesym.reports.source import Listing, SourceFunction, SourceLine, source
from tracesym.reports.top import Top, TopRow, top

__all__ = [
    "Backtrace", "Call", "Callers", "Change", "Diff", "Gate", "GateVerdict", "Growth", "Judged",
    "Leaks", "Listing", "Merged", "NativeFrame", "Neighbourhood", "Retainer", "Retainers",
    "RootPath", "Skipped", "SourceFunction", "SourceLine", "Step", "Top", "TopRow", "Verdict",
    "addr", "callers", "diff", "leaks", "merge", "retainers", "source", "stack", "top",
    "write_flamegraph",
]  # fmt: skip
