"""The packets that tell a trace's readers what they do not yet know of its frames."""

from collections import defaultdict
from collections.abc import Iterable

from tracesym._proto import packets_pb2 as pb
from tracesym.core import varints
from tracesym.core.encode import encoded_once
from tracesym.inputs.perfetto.interning import REUSED
from tracesym.inputs.perfetto.recording import recording_of
from tracesym.inputs.perfetto.sequence import STATE_CLEARED
from tracesym.model.frames import Frame, Library, Line, Lines, Mapping, is_kernel_path
from tracesym.model.numbering import Numbering
from tracesym.model.trace import Trace, without_details

_UINT32 = 2**32 - 1
# Tags, for the few fields that are joined by hand. There may be a million of each.
_PACKET, _MODULE_SYMBOLS, _FRAME_SYMBOLS = b"\x0a", b"\xea\x03", b"\xba\x03"
_ADDRESS_SYMBOLS, _FIRST_NUMBER = b"\x1a", b"\x08"


def module_packets(trace: Trace, symbols: dict[Frame, Lines]) -> bytes:
    """ModuleSymbols. Nothing may precede field 61, or Perfetto will not know them in an archive."""
    modules: dict[tuple[int, Library], dict[int, Lines]] = defaultdict(dict)
    for frame, lines in symbols.items():
        if not frame.mapping or is_kernel_path(frame.mapping.library.path):
            continue  # All the kernel's frames have one address.
        stored = trace.known.at_address(frame)
        if not stored or stored != without_details(lines):
            addresses = modules[frame.mapping.machine_id, frame.mapping.library]
            if addresses.setdefault(frame.rel_pc, lines) != lines:
                addresses[frame.rel_pc] = ()  # A JIT reused it: no one name is right.
    encoded, packets = encoded_once(_module_line), []
    for (machine_id, library), addresses in sorted(modules.items()):
        entries = [
            varints.field(_ADDRESS_SYMBOLS, _numbered(address, encoded(lines)))
            for address, lines in sorted(addresses.items())
            if lines
        ]
        module = pb.ModuleSymbols(path=_path_bytes(library), build_id=library.build_id)
        body = varints.field(_MODULE_SYMBOLS, b"".join([module.SerializeToString(), *entries]))
        machine = pb.TracePacket(machine_id=machine_id or None).SerializeToString()
        packets += [varints.field(_PACKET, body + machine)] if entries else []
    return b"".join(packets)


def frame_packets(trace: Trace, symbols: dict[Frame, Lines]) -> bytes:
    """ProfiledFrameSymbols, on the sequences whose frame ids they use."""
    stored = trace.known.by_frame
    wanted = {f: x for f, x in symbols.items() if stored.get(f) != x} if stored else symbols
    lines_at = list(map(wanted.get, trace.stack_table.frames))
    unaddressed = {index for index, lines in enumerate(lines_at) if lines}
    packets = []
    for (machine_id, sequence_id), history in recording_of(trace).id_histories.items():
        entries = []
        for iid, index in history.frames.items() if sequence_id else ():
            if index != REUSED and (lines := lines_at[index]):
                entries.append((iid, lines))
                unaddressed.discard(index)
        if entries:
            writer = _SequenceWriter(machine_id, sequence_id, history.largest_string_id + 1)
            packets += writer.packets(entries)
    # An id that a clear gave another meaning says nothing, so such frames get ids of their own.
    taken = {sequence_id for _, sequence_id in recording_of(trace).id_histories}
    free_id = next(number for number in range(_UINT32, 0, -1) if number not in taken)
    by_machine: dict[int, list[Frame]] = defaultdict(list)
    for frame in map(trace.stack_table.frames.__getitem__, sorted(unaddressed)):
        by_machine[frame.mapping.machine_id if frame.mapping else 0].append(frame)
    for machine_id, frames in by_machine.items():
        writer = _SequenceWriter(machine_id, free_id, first_string_id=1)
        writer.define_frames(frames)
        packets += writer.packets((iid, wanted[frame]) for iid, frame in enumerate(frames, 1))
    return b"".join(packets)


class _SequenceWriter:
    """Writes one packet of interned data, and then the packets that use it."""

    def __init__(self, machine_id: int, sequence_id: int, first_string_id: int) -> None:
        # Perfetto's old reader pooled all string tables, so ids are unique across them.
        self._strings: Numbering[tuple[str, str | bytes]] = Numbering(first_string_id)
        self._interned = pb.InternedData()
        self._first_packet = pb.TracePacket(
            machine_id=machine_id or None, trusted_packet_sequence_id=sequence_id
        )
        self._sequence_fields = self._first_packet.SerializeToString()

    def define_frames(self, frames: list[Frame]) -> None:
        """Start the sequence afresh with these frames, numbered from 1."""
        self._first_packet.sequence_flags = STATE_CLEARED
        mappings: Numbering[Mapping] = Numbering(first=1)
        for iid, frame in enumerate(frames, 1):
            self._interned.frames.add(
                iid=iid,
                function_name_id=self._strings["function_names", frame.name],
                mapping_id=mappings[frame.mapping] if frame.mapping else 0,
                rel_pc=frame.rel_pc,
                source_path_iid=self._strings["source_paths", frame.file] if frame.file else None,
                line_number=frame.line or None,
            )
        for mapping, iid in mappings.items():
            path = _path_bytes(mapping.library)
            self._interned.mappings.add(
                iid=iid,
                build_id=self._strings["build_ids", mapping.library.build_id],
                path_string_ids=[self._strings["mapping_paths", path]] if path else [],
                start=mapping.start,
                end=mapping.end,
                exact_offset=mapping.exact_offset,
                start_offset=mapping.start_offset,
                load_bias=mapping.load_bias,
            )

    def packets(self, entries: Iterable[tuple[int, Lines]]) -> list[bytes]:
        encoded = encoded_once(self._frame_line)
        packets = [
            self._sequence_fields + varints.field(_FRAME_SYMBOLS, _numbered(iid, encoded(lines)))
            for iid, lines in entries
        ]
        for (table, text), iid in self._strings.items():
            raw = text.encode(errors="replace") if isinstance(text, str) else text
            getattr(self._interned, table).add(iid=iid, str=raw)
        self._first_packet.interned_data = self._interned.SerializeToString()
        packets_in_order = (self._first_packet.SerializeToString(), *packets)
        return [varints.field(_PACKET, packet) for packet in packets_in_order]

    def _frame_line(self, line: Line) -> bytes:
        """One item of each parallel list. A list's items need not be next to each other."""
        return pb.ProfiledFrameSymbols(
            function_name_id=[self._strings["function_names", line.function]],
            file_name_id=[self._strings["source_paths", line.file]],
            line_number=[line.line & _UINT32],
            system_name_id=[self._strings["function_names", line.system_name]],
            start_line=[line.start_line & _UINT32],
            discriminator=[line.discriminator & _UINT32],
        ).SerializeToString()


def _module_line(line: Line) -> bytes:
    entry = pb.AddressSymbols()
    entry.lines.add(
        function_name=line.function.encode(errors="replace"),
        source_file_name=line.file.encode(errors="replace"),
        line_number=line.line & _UINT32,
    )
    return entry.SerializeToString()


def _numbered(number: int, fields: bytes) -> bytes:
    return _FIRST_NUMBER + varints.encode_one(number) + fields


def _path_bytes(library: Library) -> bytes:
    return library.path.encode(errors="surrogateescape")
