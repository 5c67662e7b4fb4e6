"""Retracing a frame of a Java stack trace, with the same answers as R8's `retrace` gives."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from tracesym.java.r8_map import R8Map
from tracesym.java.retrace import Chain, chains_of
from tracesym.model.renames import Method

_NATIVE = "native method"
_MOST_GUESSED_LINES = 1000
_LONGEST_OBFUSCATED_NAME = 2


class Call(NamedTuple):
    """A frame of a Java stack trace. `line` is None if the frame shows no line number."""

    java_class: str
    method: str
    file: str
    line: int | None


class Above(NamedTuple):
    """What the line above a Java frame says, where that changes the frame's meaning."""

    thrown: str = ""
    """The obfuscated class of the exception, if the frame is the exception's first."""
    outline_line: int | None = None
    """The line number of the frame above, if that frame is in a method that R8 outlined."""


class Retraced(NamedTuple):
    candidates: list[list[Call]]
    """Each possible meaning of a frame, as inlined calls. A frame that R8 made up has none."""
    for_next: Above = Above()


def retrace_call(r8_map: R8Map, call: Call, above: Above) -> Retraced:
    if (renamed := r8_map.get(call.java_class)) is None:
        return Retraced([[call._replace(file=r8_map.file_of(call.java_class) or call.file)]])
    entries = [_as_declared(it, r8_map.version) for it in renamed.methods.get(call.method, [])]
    methods, line = _overloads(entries), call.line
    chains = _chains_at(methods, line)
    if above.outline_line is not None:
        for positions in filter(None, (chain[-1].outline_positions for chain in chains)):
            line = positions.get(above.outline_line, above.outline_line)
            chains = _chains_at(methods, line)
            break
    if not chains:
        file = renamed.file or _guessed_file(renamed.original, call.file)
        return Retraced([[call._replace(java_class=renamed.original, file=file)]])
    is_ambiguous = len(chains) > 1 or any(map(_has_uneven_range, chains[0]))
    found: dict[Call, tuple[tuple[object, ...], list[Call]]] = {}
    for chain in chains:
        for variant in _with_each_line(chain):
            if not (shown := _shown(variant, above.thrown)):
                continue
            top, *_ = calls = [_original(entry, call, line, is_ambiguous) for entry in shown]
            order = top.java_class, top.method, shown[0].signature, top.file, top.line or 0
            found.setdefault(top if call.line else top._replace(line=None), (order, calls))
    in_outline = chains[-1][-1].is_outline and len(found) <= 1
    candidates = [calls for _, calls in sorted(found.values(), key=lambda pair: pair[0])]
    return Retraced(candidates, Above(outline_line=line if in_outline else None))


def contradicts(r8_map: R8Map, call: Call) -> bool:
    """Return whether a frame cannot have come from the build that an R8 map describes."""
    if (renamed := r8_map.get(call.java_class)) is None:
        return False
    if entries := renamed.methods.get(call.method):
        return not _chains_at(_overloads(entries), call.line)
    # A map may omit methods that kept their names, but those names are seldom this short.
    return renamed.original != call.java_class and len(call.method) <= _LONGEST_OBFUSCATED_NAME


def _as_declared(entry: Method, version: int) -> Method:
    """R8 heeds a comment in a map only if the map declares a version that has such comments."""
    if version >= 2:
        return entry
    entry = entry._replace(is_synthesized=entry.is_synthesized and version == 1)
    return entry._replace(is_outline=False, outline_positions=None, removals=())


def _overloads(entries: list[Method]) -> list[list[Chain]]:
    """Split the entries for one obfuscated name by the original method that they describe."""
    by_method = groupby(chains_of(entries), lambda chain: (chain[-1].name, chain[-1].signature))
    return [list(chains) for _, chains in by_method]


def _chains_at(methods: list[list[Chain]], line: int | None) -> list[Chain]:
    """Return the inline chain that each overload has for a line. No line number counts as 0."""
    ranged = [[it for it in its if it[0].has_range and it[0].covers(line or 0)] for its in methods]
    rangeless = [[it for it in its if not it[0].has_range] for its in methods]
    if line:
        return [its[0] for its in ranged if its] or [it for its in rangeless for it in its]
    if at_zero := [both[0] for both in map(list.__add__, ranged, rangeless) if both]:
        return at_zero
    outermost = (its[-1][-1]._replace(first=None, last=None, removals=()) for its in methods)
    return [[entry._replace(source_first=None, source_last=None)] for entry in outermost]


def _has_uneven_range(entry: Method) -> bool:
    """Return whether an entry has several original lines, but not one for each obfuscated line."""
    if entry.source_first is None or entry.source_last in (None, entry.source_first):
        return False
    assert entry.source_last
    spread = entry.source_last - entry.source_first
    return entry.first is None or entry.last != entry.first + spread


def _with_each_line(chain: Chain) -> Iterator[Chain]:
    """Yield a chain, or a copy for each line that its innermost entry may stand for."""
    if not _has_uneven_range(inner := chain[0]):
        yield chain
        return
    lines = range(inner.source_first or 0, (inner.source_last or 0) + 1)
    for line in lines if len(lines) <= _MOST_GUESSED_LINES else [0]:
        yield [inner._replace(source_first=line, source_last=None), *chain[1:]]


def _shown(chain: Chain, thrown: str) -> Chain:
    """Leave out a method that R8 made up, and the inlined calls that an exception never entered."""
    removed = sum(count for it in chain for name, count in it.removals if name == thrown)
    is_made_up = chain[-1].is_synthesized or chain[-1].is_outline
    return chain[removed if removed <= len(chain) else 0 : len(chain) - is_made_up]


def _original(entry: Method, call: Call, line: int | None, is_ambiguous: bool) -> Call:
    java_class, _, method = entry.name.rpartition(".")
    source_line = call.line
    if is_ambiguous and line is None:
        source_line = None
    elif entry.source_first is not None and entry.source_last in (None, entry.source_first):
        source_line = entry.source_first
    elif line is not None and entry.has_range:
        source_line = entry.source_line(line)
    elif not is_ambiguous:
        source_line = entry.source_first or entry.first or call.line
    return Call(java_class, method, entry.file or _guessed_file(java_class, call.file), source_line)


def _guessed_file(java_class: str, logged: str) -> str:
    """Name a source file after its outermost class, if the R8 map does not name the file."""
    if logged.lower() == _NATIVE:
        return logged
    name = java_class.rpartition(".")[2].partition("$")[0]
    extension = logged.rpartition(".")[2] if "." in logged else ""
    if name.endswith("Kt") and extension in ("", "kt"):
        return f"{name.removesuffix('Kt')}.kt"
    return f"{name}.kt" if extension == "kt" else f"{name}.java"
