"""Writing a trace with symbols added, in a form that Perfetto loads."""

import os
from typing import IO, Literal, cast

from tracesym.containers import Stream
from tracesym.errors import InputError, OutputError, UsageError
from tracesym.export.symbol_packets import frame_packets, module_packets
from tracesym.files import Destination, writing
from tracesym.model.frames import Frame, Lines
from tracesym.trace.recording import Recording
from tracesym.trace.trace import Contents

PacketKinds = Literal["both", "module", "frame"]


def write_symbolized(
    contents: Contents,
    symbols: dict[Frame, Lines],
    destination: Destination,
    packets: PacketKinds,
    symbols_only: bool,
    bundle: bool,
) -> None:
    contents.require_profile()
    recording = contents.recording
    if packets not in ("both", "module", "frame"):
        raise UsageError(f"packets must be both, module or frame, not {packets!r}")
    if symbols_only and bundle:
        raise UsageError("a bundle holds the trace, so it cannot be symbols only")
    # Frame ids are private to a member of an archive, so other members cannot refer to them.
    can_address_frames = not (bundle or recording.is_archive)
    if packets == "frame" and not can_address_frames:
        raise UsageError("a bundle can hold ModuleSymbols only; leave out --packets frame")
    _check_replacing(recording, destination, keeps_trace=not symbols_only)

    added = module_packets(contents, symbols) if packets != "frame" else b""
    if packets != "module" and can_address_frames:
        added += frame_packets(contents, symbols)
    with writing(destination) as output:
        if symbols_only:
            output.write(added)
        elif can_address_frames:
            for part, stream in recording.parts():
                _copy(stream, part.size, output, contents.name)
            output.write(added)
        else:
            _write_bundle(recording, added, output)


def _check_replacing(recording: Recording, destination: Destination, keeps_trace: bool) -> None:
    source = recording.origin.path
    if not source or not isinstance(destination, str | os.PathLike):
        return
    if not os.path.exists(destination) or not source.samefile(destination):
        return
    if not keeps_trace:
        raise OutputError(f"{destination}: is the trace itself, which the symbols would replace")
    if not recording.can_be_replaced:
        raise OutputError(f"{destination}: parts of it were left out, so it will not be replaced")


def _copy(stream: Stream, size: int, output: IO[bytes], name: str) -> None:
    while size:
        if not (piece := stream.read(min(size, 1 << 20))):
            raise InputError(f"{name}: changed while it was being read")
        output.write(piece)
        size -= len(piece)


def _write_bundle(recording: Recording, added: bytes, output: IO[bytes]) -> None:
    import io
    import tarfile

    def add(name: str, size: int, stream: IO[bytes]) -> None:
        entry = tarfile.TarInfo(name)
        entry.size = size
        archive.addfile(entry, stream)

    symbols = b""
    traces = 0
    # Perfetto ignores PAX records, which are Python's default.
    with tarfile.open(fileobj=output, mode="w|", format=tarfile.USTAR_FORMAT) as archive:
        for part, stream in recording.parts():
            if part.is_symbols:  # One member, so that the newer symbols come last and win.
                symbols += stream.read(part.size)
            else:
                traces += 1
                name = "trace.perfetto" if traces == 1 else f"trace{traces:04}.perfetto"
                add(name, part.size, cast(IO[bytes], stream))
        if symbols := symbols + added:
            add("symbols.pb", len(symbols), io.BytesIO(symbols))
