"""Reading Perfetto traces. Only this package sees intern ids; it returns frames and callstacks."""

from dataclasses import replace
from functools import partial

from tracesym.base.containers import Member
from tracesym.base.errors import reading
from tracesym.inputs.origin import Opened
from tracesym.inputs.perfetto.manifest import is_manifest
from tracesym.inputs.perfetto.reader import Reader
from tracesym.inputs.recognize import is_trace_member
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.recordings import HeapDump, Samples
from tracesym.model.stack_table import StackTable
from tracesym.model.trace import Trace

_CACHED_FROM_BYTES = _PREVIEWED_FROM_BYTES = 1 << 20


def recognizes(first: Member) -> bool:
    return is_trace_member(first) or (bool(first.names) and is_manifest(first))


def read(opened: Opened) -> Trace:
    cache, origin = opened.cache, opened.origin
    if not (cache and cache.is_lasting and origin.path and origin.size >= _CACHED_FROM_BYTES):
        return _parsed(opened)
    with reading(origin.name):
        key = "trace", origin.name, origin.path, *cache.key_of(origin.path)
    origin.check_unchanged()  # The key must describe the file that is open.
    return cache.remembered(key, partial(_parsed_for_cache, opened))


def _parsed_for_cache(opened: Opened) -> Trace:
    """Parse a trace, and compute the cached properties that every later command will need."""
    trace = _parsed(opened)
    _ = trace.frame_shares, trace.stack_table.canonical
    return trace


def _parsed(opened: Opened) -> Trace:
    origin = opened.origin
    if opened.look_ahead and origin.size >= _PREVIEWED_FROM_BYTES and not origin.packing:
        from tracesym.inputs.perfetto.preview import preview_frames

        opened.look_ahead(partial(preview_frames, origin))
    recorded: list[HeapDump | Samples | HeapGraph] = []
    trace = Reader(opened, StackTable(), recorded.append).read()
    return replace(
        trace,
        heap_dumps=tuple(dump for dump in recorded if isinstance(dump, HeapDump)),
        samples=tuple(samples for samples in recorded if isinstance(samples, Samples)),
        heap_graphs=tuple(graph for graph in recorded if isinstance(graph, HeapGraph)),
    )
