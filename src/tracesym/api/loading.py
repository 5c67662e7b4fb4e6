"""Reading a trace, and the values and errors that every part shares."""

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
from tracesym.inputs.formats import load
from tracesym.inputs.visitor import ProfileVisitor, visit
from tracesym.model.frames import Frame, Library, Line, Mapping
from tracesym.model.heap_graph import Dominators, HeapGraph, JavaClass, Reference
from tracesym.model.kinds import Kind
from tracesym.model.labels import Label
from tracesym.model.lookups import Answer, Request, Symbolizer
from tracesym.model.notices import Notice
from tracesym.model.profile import Location, Profile, ProfileMapping, Sample, ValueType
from tracesym.model.recordings import HeapChange, HeapDump, Process, Samples
from tracesym.model.trace import Trace

__all__ = [
    "Answer", "Dominators", "Frame", "HeapChange", "HeapDump", "HeapGraph", "InputError",
    "JavaClass", "Kind", "Label", "Library", "Line", "Location", "Mapping", "NoProfileError",
    "Notice", "OutputError", "Process", "Profile", "ProfileMapping", "ProfileVisitor", "Reason",
    "Reference", "Request", "Sample", "Samples", "Stacks", "SymbolFileError", "Symbolizer", "Trace",
    "TracesymError", "UsageError", "ValueType", "load", "visit",
]  # fmt: skip
