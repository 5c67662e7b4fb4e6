"""The public names, and the few calls that wire the layers together."""

from tracesym.analysis.diff import Change, Diff, diff
from tracesym.analysis.growth import Verdict
from tracesym.analysis.leaks import Growth, Leaks
from tracesym.analysis.r_form import for_r
from tracesym.analysis.refinement import select
from tracesym.analysis.top import Top, TopRow, top
from tracesym.api.autofdo import write_autofdo
from tracesym.api.flamegraph import write_flamegraph
from tracesym.api.leak_search import leaks
from tracesym.api.merging import Merged, Skipped, merge
from tracesym.api.reading import load, read, visit
from tracesym.api.symbolized import Symbolized, symbolize
from tracesym.errors import (
    InputError,
    NoProfileError,
    OutputError,
    SymbolFileError,
    TracesymError,
    UsageError,
)
from tracesym.export.builder import ProfileBuilder
from tracesym.export.folded import write_folded
from tracesym.export.pprof import write_pprof
from tracesym.export.tables import to_tables, write_tables
from tracesym.formats.tables import from_tables
from tracesym.java.choice import MapUse
from tracesym.locate.search import Rejection
from tracesym.locate.source import Candidate, SymbolSource
from tracesym.model.frames import Frame, Library, Line, Mapping
from tracesym.model.notices import Notice
from tracesym.model.profile import Label, Location, Profile, ProfileMapping, Sample, ValueType
from tracesym.symbols.builtin import BuiltinSymbolizer
from tracesym.symbols.coverage import Coverage, LibraryCoverage, Reason
from tracesym.symbols.symbolizer import Answer, Request, Symbolizer
from tracesym.symbols.table import SymbolTable
from tracesym.trace.heap_dump import HeapChange, HeapDump
from tracesym.trace.heap_graph import HeapGraph, JavaClass
from tracesym.trace.processes import Process
from tracesym.trace.samples import Samples
from tracesym.trace.trace import Trace
from tracesym.trace.visitor import ProfileVisitor

__all__ = [
    "Answer",
    "BuiltinSymbolizer",
    "Candidate",
    "Change",
    "Coverage",
    "Diff",
    "Frame",
    "Growth",
    "HeapChange",
    "HeapDump",
    "HeapGraph",
    "InputError",
    "JavaClass",
    "Label",
    "Leaks",
    "Library",
    "LibraryCoverage",
    "Line",
    "Location",
    "MapUse",
    "Mapping",
    "Merged",
    "NoProfileError",
    "Notice",
    "OutputError",
    "Process",
    "Profile",
    "ProfileBuilder",
    "ProfileMapping",
    "ProfileVisitor",
    "Reason",
    "Rejection",
    "Request",
    "Sample",
    "Samples",
    "Skipped",
    "SymbolFileError",
    "SymbolSource",
    "SymbolTable",
    "Symbolized",
    "Symbolizer",
    "Top",
    "TopRow",
    "Trace",
    "TracesymError",
    "UsageError",
    "ValueType",
    "Verdict",
    "diff",
    "for_r",
    "from_tables",
    "leaks",
    "load",
    "merge",
    "read",
    "select",
    "symbolize",
    "to_tables",
    "top",
    "visit",
    "write_autofdo",
    "write_flamegraph",
    "write_folded",
    "write_pprof",
    "write_tables",
]
