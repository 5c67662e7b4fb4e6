"""The public names, and the few calls that wire the layers together."""

from tracesym.base.errors import (
    InputError,
    NoProfileError,
    OutputError,
    Reason,
    SymbolFileError,
    TracesymError,
    UsageError,
)
from tracesym.inputs.formats import load
from tracesym.inputs.perfetto import visit
from tracesym.inputs.perfetto.visitor import ProfileVisitor
from tracesym.java.choice import MapUse
from tracesym.model.frames import Frame, Library, Line, Mapping
from tracesym.model.lookups import Answer, Request, Symbolizer
from tracesym.model.notices import Notice
from tracesym.model.profile import Kind, Label, Location, Profile, ProfileMapping, Sample, ValueType
from tracesym.model.ragged import Stacks
from tracesym.model.recordings import HeapChange, HeapDump, HeapGraph, JavaClass, Process, Samples
from tracesym.model.trace import Trace
from tracesym.outputs.autofdo.export import write_autofdo
from tracesym.outputs.builder import ProfileBuilder
from tracesym.outputs.folded import write_folded
from tracesym.outputs.pprof import write_pprof
from tracesym.outputs.r_form import for_r
from tracesym.outputs.tables.reader import from_tables
from tracesym.outputs.tables.writer import to_tables, write_tables
from tracesym.profiles.refinement import select
from tracesym.reading import read
from tracesym.reports.diff import Change, Diff, diff
from tracesym.reports.flamegraph.layers import write_flamegraph
from tracesym.reports.leaks.growth import Verdict
from tracesym.reports.leaks.ranking import Growth, Leaks
from tracesym.reports.leaks.report import leaks
from tracesym.reports.merge import Merged, Skipped, merge
from tracesym.reports.top import Top, TopRow, top
from tracesym.sources.candidates import Candidate, SymbolSource
from tracesym.sources.search import Rejection
from tracesym.symbolized import Symbolized, symbolize
from tracesym.symbols.coverage import Coverage, LibraryCoverage
from tracesym.symbols.symbolizers import BuiltinSymbolizer
from tracesym.symbols.table import SymbolTable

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
    "Kind",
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
    "Stacks",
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
