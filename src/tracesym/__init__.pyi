# These are the public names. `__init__.py` reads this file, and imports each name on first use.

from .api import read, symbolize
from .autofdo.export import write_autofdo
from .base.errors import (
    InputError,
    NoProfileError,
    OutputError,
    Reason,
    SymbolFileError,
    TracesymError,
    UsageError,
)
from .core.ragged import Stacks
from .crashlogs.crash import Crash, CrashFrame, CrashKind, CrashThread
from .crashlogs.grouping import Crashes, CrashGroup, crashes
from .crashlogs.naming import NativeFrame
from .crashlogs.reading import SkippedLog
from .crashlogs.retracing import JavaFrame
from .crashlogs.stack import Backtrace, addr, stack
from .inputs.formats import load
from .inputs.tables.reader import from_tables
from .inputs.visitor import ProfileVisitor, visit
from .java.choice import MapUse
from .model.frames import Frame, Library, Line, Mapping
from .model.heap_graph import Dominators, HeapGraph, JavaClass, Reference
from .model.kinds import Kind
from .model.labels import Label
from .model.lookups import Answer, Request, Symbolizer
from .model.notices import Notice
from .model.profile import Location, Profile, ProfileMapping, Sample, ValueType
from .model.recordings import HeapChange, HeapDump, Process, Samples
from .model.slices import DrawnFrame, Slice, Slices, Startup
from .model.trace import Trace
from .outputs.folded import write_folded
from .outputs.pprof import write_pprof
from .outputs.tables import to_tables, write_tables
from .profiles.builder import ProfileBuilder
from .profiles.r_form import for_r
from .profiles.selection import select
from .reports.callers import Call, Callers, Neighbourhood, callers
from .reports.diff import Change, Diff, diff
from .reports.flamegraph.layers import write_flamegraph
from .reports.gate import Gate, GateVerdict, Judged
from .reports.leaks.growth import Verdict
from .reports.leaks.ranking import Growth, Leaks, Retained
from .reports.leaks.report import leaks
from .reports.merge import Merged, Skipped, merge
from .reports.retainers.report import Retainer, Retainers, retainers
from .reports.retainers.single_objects import JavaObject
from .reports.retainers.steps import RootPath, Step
from .reports.source import Listing, SourceFunction, SourceLine, source
from .reports.top import Top, TopRow, top
from .reports.tree import Tree, TreeNode, tree
from .sources.candidates import Candidate, Rejection, SymbolSource
from .symbolized import PprofFile, Symbolized
from .symbols.coverage import Coverage, LibraryCoverage
from .symbols.symbolizers import BuiltinSymbolizer
from .symbols.table import SymbolTable

__all__ = [
    "Answer", "Backtrace", "BuiltinSymbolizer", "Call", "Callers", "Candidate", "Change",
    "Coverage", "Crash", "CrashFrame", "CrashGroup", "CrashKind", "CrashThread", "Crashes", "Diff",
    "Dominators", "DrawnFrame", "Frame", "Gate", "GateVerdict", "Growth", "HeapChange", "HeapDump",
    "HeapGraph", "InputError", "JavaClass", "JavaFrame", "JavaObject", "Judged", "Kind", "Label",
    "Leaks", "Library", "LibraryCoverage", "Line", "Listing", "Location", "MapUse", "Mapping",
    "Merged", "NativeFrame", "Neighbourhood", "NoProfileError", "Notice", "OutputError",
    "PprofFile", "Process", "Profile", "ProfileBuilder", "ProfileMapping", "ProfileVisitor",
    "Reason", "Reference", "Rejection", "Request", "Retained", "Retainer", "Retainers", "RootPath",
    "Sample", "Samples", "Skipped", "SkippedLog", "Slice", "Slices", "SourceFunction", "SourceLine",
    "Stacks", "Startup", "Step", "SymbolFileError", "SymbolSource", "SymbolTable", "Symbolized",
    "Symbolizer", "Top", "TopRow", "Trace", "TracesymError", "Tree", "TreeNode", "UsageError",
    "ValueType", "Verdict", "addr", "callers", "crashes", "diff", "for_r", "from_tables", "leaks",
    "load", "merge", "read", "retainers", "select", "source", "stack", "symbolize", "to_tables",
    "top", "tree", "visit", "write_autofdo", "write_flamegraph", "write_folded", "write_pprof",
    "write_tables",
]  # fmt: skip

__version__: str
