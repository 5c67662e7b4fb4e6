"""Reading the symbols and deobfuscation maps stored in a Perfetto trace. Later entries win."""

from collections.abc import Iterable
from itertools import zip_longest

from tracesym._proto import packets_pb2 as pb
from tracesym.inputs.perfetto.interning import IdHistory, Span
from tracesym.model.frames import Library, Line, text_of
from tracesym.model.renames import Method, RenamedClass, qualified
from tracesym.model.trace import KnownSymbols


def add_module(known: KnownSymbols, module: pb.ModuleSymbols, machine_id: int) -> None:
    library = Library(module.path.decode(errors="surrogateescape"), module.build_id)
    for entry in module.address_symbols:
        lines = [_line(x.function_name, x.source_file_name, x.line_number) for x in entry.lines]
        if lines := [line for line in lines if line.function]:
            known.by_address[machine_id, library, entry.address] = tuple(lines)


def add_renames(known: KnownSymbols, mapping: pb.DeobfuscationMapping) -> None:
    renames = known.renames.setdefault(text_of(mapping.package_name), {})
    for entry in mapping.obfuscated_classes:
        original = text_of(entry.deobfuscated_name)
        renamed = renames.setdefault(text_of(entry.obfuscated_name), RenamedClass(original))
        renamed.original = original or renamed.original
        for member in entry.obfuscated_members:
            renamed.fields[text_of(member.obfuscated_name)] = _full_name(original, member)
        methods: dict[str, list[Method]] = {}
        for member in entry.obfuscated_methods:
            method = Method(
                _full_name(original, member),
                member.obfuscated_line_start if member.HasField("obfuscated_line_start") else None,
                member.obfuscated_line_end if member.HasField("obfuscated_line_end") else None,
                member.source_line_start,
            )
            methods.setdefault(text_of(member.obfuscated_name), []).append(method)
        renamed.methods |= methods


def add_frame(
    known: KnownSymbols, symbols: pb.ProfiledFrameSymbols, span: Span, history: IdHistory
) -> None:
    span.resolve()
    if (index := span.frames.get(symbols.frame_iid)) < 0:
        index = history.frames.get(symbols.frame_iid)
    if index >= 0 and (lines := tuple(_frame_lines(symbols, history))):
        known.by_frame[span.tables.frame(index)] = lines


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
        # Perfetto's writer stores a string once, in whichever of the two tables needs it first.
        name = names.get(name_id, files.get(name_id, b""))
        file = files.get(file_id, names.get(file_id, b""))
        if (line := _line(name, file, number)).function:
            system_name = text_of(names.get(system_name_id, b"")) if system_name_id else ""
            yield Line(*line[:3], system_name, start_line, discriminator)


def _line(name: bytes, file: bytes, number: int) -> Line:
    """Build a Line, treating traceconv's `??` as an unknown function or file."""
    function, path = (text_of(b"" if raw == b"??" else raw) for raw in (name, file))
    return Line(function, path, number)
