"""The symbols that a trace already holds, from either kind of symbol packet."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import TypeAlias

from tracesym._proto import packets_pb2 as pb
from tracesym.inputs.perfetto.interning import REUSED, IdHistory, Span
from tracesym.model.frames import Frame, Library, Line, Lines, is_poorer, text_of
from tracesym.model.renames import Method, RenamedClass, Renames, qualified
from tracesym.model.stack_table import Tables

_Address: TypeAlias = tuple[int, Library, int]


class StoredSymbols:
    """In both kinds, a later entry replaces an earlier one."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.by_frame: dict[Frame, Lines] = {}
        """From ProfiledFrameSymbols."""
        self._by_address: dict[_Address, Lines] = {}
        self.renames: dict[str, Renames] = {}
        """From DeobfuscationMapping, by package."""

    def of_module(self, frame: Frame) -> Lines:
        """What ModuleSymbols say about a frame."""
        if not self._by_address or (mapping := frame.mapping) is None:
            return ()
        return self._by_address.get((mapping.machine_id, mapping.library, frame.rel_pc), ())

    def of_frames(self, frames: Iterable[Frame]) -> dict[Frame, Lines]:
        """ModuleSymbols decide, as in the Perfetto UI, unless frame symbols say more."""
        known = {}
        for frame in frames if self.by_frame or self._by_address else ():
            of_module, of_frame = self.of_module(frame), self.by_frame.get(frame, ())
            differs = of_module and as_module_lines(of_frame) != of_module
            if differs and not is_poorer(of_module, than=of_frame):
                known[frame] = of_module
            elif of_frame:
                known[frame] = of_frame
        return known

    def add_module(self, module: pb.ModuleSymbols, machine_id: int) -> None:
        library = Library(module.path.decode(errors="surrogateescape"), module.build_id)
        for entry in module.address_symbols:
            lines = [
                _line(line.function_name, line.source_file_name, line.line_number)
                for line in entry.lines
            ]
            if lines := [line for line in lines if line.function]:
                self._by_address[machine_id, library, entry.address] = tuple(lines)

    def add_renames(self, mapping: pb.DeobfuscationMapping) -> None:
        renames = self.renames.setdefault(text_of(mapping.package_name), {})
        for entry in mapping.obfuscated_classes:
            original = text_of(entry.deobfuscated_name)
            known = renames.setdefault(text_of(entry.obfuscated_name), RenamedClass(original))
            known.original = original or known.original
            for member in entry.obfuscated_members:
                known.fields[text_of(member.obfuscated_name)] = _full_name(original, member)
            methods: dict[str, list[Method]] = {}
            for member in entry.obfuscated_methods:
                method = Method(
                    _full_name(original, member),
                    member.obfuscated_line_start
                    if member.HasField("obfuscated_line_start")
                    else None,
                    member.obfuscated_line_end if member.HasField("obfuscated_line_end") else None,
                    member.source_line_start,
                )
                methods.setdefault(text_of(member.obfuscated_name), []).append(method)
            known.methods |= methods

    def add_frame(self, symbols: pb.ProfiledFrameSymbols, span: Span, history: IdHistory) -> None:
        span.resolve()
        index = span.frames.get(symbols.frame_iid, history.frames.get(symbols.frame_iid, REUSED))
        if index != REUSED and (lines := tuple(_frame_lines(symbols, history))):
            self.by_frame[self._tables.frames[index]] = lines


def as_module_lines(lines: Lines) -> Lines:
    """The lines with only what ModuleSymbols can hold."""
    return tuple(Line(line.function, line.file, line.line) for line in lines)


def _full_name(original_class: str, member: pb.ObfuscatedMember) -> str:
    return qualified(original_class, text_of(member.deobfuscated_name))


def _frame_lines(symbols: pb.ProfiledFrameSymbols, history: IdHistory) -> Iterable[Line]:
    if not len(symbols.function_name_id) == len(symbols.file_name_id) == len(symbols.line_number):
        return
    names, files = history.names, history.files
    for name_id, file_id, number, system_name_id, start_line, discriminator in zip_longest(
        symbols.function_name_id,
        symbols.file_name_id,
        symbols.line_number,
        symbols.system_name_id,
        symbols.start_line,
        symbols.discriminator,
        fillvalue=0,
    ):
        # Perfetto's own writer stored a text once, in whichever table needed it first.
        name = names.get(name_id, files.get(name_id, b""))
        file = files.get(file_id, names.get(file_id, b""))
        if (line := _line(name, file, number)).function:
            system_name = text_of(names.get(system_name_id, b"")) if system_name_id else ""
            yield Line(*line[:3], system_name, start_line, discriminator)


def _line(name: bytes, file: bytes, number: int) -> Line:
    """traceconv writes `??` for what it does not know."""
    return Line(
        text_of(b"" if name == b"??" else name), text_of(b"" if file == b"??" else file), number
    )
