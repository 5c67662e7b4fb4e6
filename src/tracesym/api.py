"""The public API, and the two functions that connect the layers: `symbolize` and `read`."""

from typing import Unpack

from tracesym.autofdo.export import write_autofdo
from tracesym.base.errors import (
    InputError,
    NoProfileError,
    OutputError,
    Reason,
    SymbolFileError,
    TracesymError,
    UsageError,
)
from tracesym.core.ragged import Stacks
from tracesym.crashlogs.crash import Crash, CrashFrame, CrashKind, CrashThread
from tracesym.crashlogs.grouping import Crashes, CrashGroup, crashes
from tracesym.crashlogs.naming import NativeFrame
from tracesym.crashlogs.reading import SkippedLog
from tracesym.crashlogs.retracing import JavaFrame
from tracesym.crashlogs.stack import Backtrace, addr, stack
from tracesym.inputs.formats import Sources, load, read_input
from tracesym.inputs.tables.reader import from_tables
from tracesym.inputs.visitor import ProfileVisitor, visit
from tracesym.java.choice import MapUse
from tracesym.model.frames import Frame, Library, Line, Mapping
from tracesym.model.heap_graph import Dominators, HeapGraph, JavaClass, Reference
from tracesym.model.kinds import Kind
from tracesym.model.labels import Label
from tracesym.model.lookups import Answer, Request, Symbolizer
from tracesym.model.notices import Notice
from tracesym.model.profile import Location, Profile, ProfileMapping, Sample, ValueType
from tracesym.model.recordings import HeapChange, HeapDump, Process, Samples
from tracesym.model.slices import DrawnFrame, Slice, Slices, Startup
from tracesym.model.trace import Trace
from tracesym.outputs.folded import write_folded
from tracesym.outputs.pprof import write_pprof
from tracesym.outputs.tables import to_tables, write_tables
from tracesym.profiles.builder import ProfileBuilder
from tracesym.profiles.r_form import for_r
from tracesym.profiles.selection import select
from tracesym.reports.callers import Call, Callers, Neighbourhood, callers
from tracesym.reports.diff import Change, Diff, diff
from tracesym.reports.flamegraph.layers import write_flamegraph
from tracesym.reports.gate import Gate, GateVerdict, Judged
from tracesym.reports.leaks.growth import Verdict
from tracesym.reports.leaks.ranking import Growth, Leaks, Retained
from tracesym.reports.leaks.report import leaks
from tracesym.reports.merge import Merged, Skipped, merge
from tracesym.reports.retainers.report import Retainer, Retainers, retainers
from tracesym.reports.retainers.single_objects import JavaObject
from tracesym.reports.retainers.steps import RootPath, Step
from tracesym.reports.source import Listing, SourceFunction, SourceLine, source
from tracesym.reports.top import Top, TopRow, top
from tracesym.reports.tree import Tree, TreeNode, tree
from tracesym.sources.candidates import Candidate, Rejection, SymbolSource
from tracesym.symbolized import PprofFile, Symbolized, pprof_file
from tracesym.symbols.coverage import Coverage, LibraryCoverage
from tracesym.symbols.session import Session, SymbolOptions, Symbols
from tracesym.symbols.symbolizers import BuiltinSymbolizer
from tracesym.symbols.table import SymbolTable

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


def symbolize(
    trace: Trace,
    symbols: Symbols = (),
    *,
    symbolizer: Symbolizer | str = "builtin",
    **options: Unpack[SymbolOptions],
) -> Symbolized:
    """Name a trace's frames from `symbols`: files, archives, folders or SymbolSources.

    Files are matched by build id. A library with no file is not an error: see `coverage`. Every
    option is off by default, so nothing else is searched, downloaded or cached unless you ask.

    discover: also search the project around the working directory, and the usual debug folders.
    debuginfod: the URLs of debuginfod servers to download symbols from.
    match_by_name: for a library with no build id, use the only suitable file with the same name.
    mappings: R8 or ProGuard maps, each a path or a (package, path) pair.
    source_map: a dict from old prefixes of source paths to their replacements.
    cache: True to use the user's cache folder, or the path of another cache folder.
    jobs: the maximum number of processes. Only `merge` uses more than one.
    progress: a function that is called with a task's name, the amount done and the total.
    """
    return Symbolized(trace, SymbolTable(trace, symbolizer, symbols, **options))


def read(
    source: Sources,
    symbols: Symbols = (),
    *,
    symbolizer: Symbolizer | str = "builtin",
    **options: Unpack[SymbolOptions],
) -> Symbolized | PprofFile:
    """Load and symbolize a trace in one call.

    Unlike `load`, this accepts a pprof file or folded stacks. For a perf.data file, it also unwinds
    raw stacks, and names the frames of JITs and of the kernel.
    """
    with Session(symbolizer, symbols, options) as session:
        content = read_input(source, session.progress, session.files)
        if isinstance(content, Profile):
            return pprof_file(content, session)
        return Symbolized(content, SymbolTable(content, session=session))
