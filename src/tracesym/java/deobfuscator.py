"""Applying R8 maps and a trace's DeobfuscationMapping packets to the trace's Java names."""

from collections.abc import Iterable
from dataclasses import replace

from tracesym.base.phrases import Arguments, Phrase
from tracesym.java import retrace
from tracesym.java.choice import MapChoice, MapReport, PackageMap
from tracesym.java.map_files import MapFile
from tracesym.java.packages import package_at
from tracesym.java.uses import (
    Use,
    class_use,
    field_uses,
    frame_uses,
    graph_uses,
    obfuscated_files,
    unwrap,
)
from tracesym.model.frame_table import FrameTable
from tracesym.model.frames import Frame, Lines
from tracesym.model.heap_graph import HeapGraph, JavaClass
from tracesym.model.notices import Notice
from tracesym.model.renames import Method, RenamedClass, Renames, qualified
from tracesym.model.trace import Trace


class Deobfuscator:
    def __init__(
        self, trace: Trace, recorded: Iterable[tuple[Frame, Lines]], files: Iterable[MapFile]
    ) -> None:
        """`recorded` pairs each frame with its lines before deobfuscation."""
        self._trace = trace
        files, stored = list(dict.fromkeys(files)), trace.known.renames
        self._frames = frame_uses(trace, recorded) if files or stored else {}
        self._uses = set(self._frames.values())
        if files:
            for graph in trace.heap_graphs:
                self._uses.update(graph_uses(trace, graph))
        self.choice = MapChoice(trace, self._uses, files)
        packets = [
            PackageMap(package, stored[package], is_packet=True) for package in reversed(stored)
        ]
        self._maps = self.choice.maps + packets

    def report(self, frames: FrameTable) -> MapReport:
        """Report the maps used, or advise passing a map if frames or classes look obfuscated."""
        report = self.choice.report
        if self._maps or report.notices or not (files := obfuscated_files(self._trace, frames)):
            return report
        return replace(report, notices=[_no_map(files)])

    def lines(self, frame: Frame, line: int | None = None) -> Lines:
        """Return a frame's original methods, or () if no map has it. `line` overrides its line."""
        use = self._frames.get(frame) if self._frames else None
        if not use or not (found := self._find(use)):
            return ()
        *inlined, real = retrace.retrace(found[1], use.member, line or use.line or 0)
        return *inlined, real._replace(system_name=f"{use.java_class}.{use.member}")

    @property
    def frames(self) -> Iterable[Frame]:
        """The Java frames that a map may rename."""
        return self._frames

    def class_name(self, graph: HeapGraph, java_class: JavaClass) -> str:
        before, _, after = unwrap(java_class.name)
        found = self._find(class_use(self._trace, graph, java_class)) if self._maps else None
        return f"{before}{found[1].original}{after}" if found else java_class.name

    def class_names(self, graph: HeapGraph) -> list[str]:
        return [self.class_name(graph, listed) or "[unknown]" for listed in graph.classes]

    def field_names(self, graph: HeapGraph) -> list[str]:
        """Return the original name of each of the graph's fields, as `Class.field`."""
        if not self._maps:
            return graph.field_names
        names = []
        for recorded, use in zip(graph.field_names, field_uses(self._trace, graph), strict=True):
            renamed = (self._find(use) or (None, None))[1]
            member = renamed and renamed.fields.get(use.member, use.member)
            names.append(qualified(renamed.original, member) if renamed and member else recorded)
        return names

    @property
    def outlines(self) -> set[Frame]:
        """The frames in R8 outlines (code moved out of its callers) that have a line number."""
        return {
            frame
            for frame, use in self._frames.items()
            if use.line and (found := self._find(use)) and retrace.is_outline(found[1], use.member)
        }

    def line_in_caller(self, outline: Frame, caller: Frame) -> int | None:
        if not (use := self._frames.get(caller)) or not use.line or not (found := self._find(use)):
            return None
        carried = self._frames[outline].line or 0
        return retrace.line_of_outlined_code(found[1], use.member, use.line, carried)

    @property
    def needs_packages_list(self) -> bool:
        """Whether a map renames a frame whose package Perfetto cannot determine from the trace."""
        return any(not use.owner.is_certain and self._find(use) for use in self._frames.values())

    def used_renames(self) -> dict[str, Renames]:
        """Return the map files' entries that this trace uses, by package, for writing packets."""
        used: dict[str, Renames] = {}
        for use in sorted(self._uses, key=lambda use: (use.java_class, use.member, use.line or 0)):
            if not (found := self._find(use)) or found[0].is_packet:
                continue
            chosen, renamed = found
            renames = used.setdefault(chosen.package, {})
            kept = renames.setdefault(use.java_class, RenamedClass(renamed.original))
            if use.line is not None:
                lines = retrace.retrace(renamed, use.member, use.line)
                _add_method(kept, use.member, use.line, lines)
            elif use.member:
                unchanged = f"{kept.original}.{use.member}"
                kept.fields[use.member] = renamed.fields.get(use.member, unchanged)
        return used

    def _find(self, use: Use) -> tuple[PackageMap, RenamedClass] | None:
        for r8_map in self._maps:
            renamed = r8_map.renames.get(use.java_class)
            if not renamed or not use.owner.takes(r8_map.package):
                continue
            # As in Perfetto, a packet renames only the methods that it lists.
            members = {use.member, use.member.removesuffix(retrace.DEDUPED)}
            is_listed = not (r8_map.is_packet and members.isdisjoint(renamed.methods))
            if renamed.original if use.line is None else is_listed:
                return r8_map, renamed
        return None


def _add_method(renamed: RenamedClass, method: str, line: int, lines: Lines) -> None:
    """Add entries for exactly this line, so that Perfetto need not interpret line ranges."""
    entries = renamed.methods.setdefault(method, [])
    if not any(entry.first == line for entry in entries):
        entries += [Method(call.function, line, line, call.line) for call in lines]


def _no_map(files: list[str]) -> Notice:
    owners = dict.fromkeys(package_at(file) or file.rpartition("/")[2] for file in files if file)
    where = f" in {', '.join(list(owners)[:3])}" if owners else ""
    return Notice(
        "no-map",
        f"Some Java names{where} look obfuscated, and no R8 or ProGuard map was applied.",
        Phrase("If that code is yours, pass its mapping.txt with ", Arguments(mappings=...), "."),
    )
