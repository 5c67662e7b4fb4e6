"""The public names, and the few calls that wire the layers together."""

from tracesym.analysis.r_form import for_r
from tracesym.analysis.refinement import select
from tracesym.api.autofdo import write_autofdo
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
from tracesym.model.profile import Location, Profile, ProfileMapping, Sample
from tracesym.symbols.builtin import BuiltinSymbolizer
from tracesym.symbols.coverage import Coverage, LibraryCoverage, Reason
from tracesym.symbols.symbolizer import Answer, Request, Symbolizer
from tracesym.symbols.table import SymbolTable
from tracesym.trace.heap_dump import HeapDump
from tracesym.trace.heap_graph import HeapGraph
from tracesym.trace.processes import Process
from tracesym.trace.samples import Samples
from tracesym.trace.trace import Trace
from tracesym.trace.visitor import ProfileVisitor

__all__ = [
    "Answer",
    "BuiltinSymbolizer",
    "Candidate",
    "Coverage",
    "Frame",
    "HeapDump",
    "HeapGraph",
    "InputError",
    "Library",
    "LibraryCoverage",
    "Line",
    "Location",
    "MapUse",
    "Mapping",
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
    "SymbolFileError",
    "SymbolSource",
    "SymbolTable",
    "Symbolized",
    "Symbolizer",
    "Trace",
    "TracesymError",
    "UsageError",
    "for_r",
    "from_tables",
    "load",
    "read",
    "select",
    "symbolize",
    "to_tables",
    "visit",
    "write_autofdo",
    "write_folded",
    "write_pprof",
    "write_tables",
]
