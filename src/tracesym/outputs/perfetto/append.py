"""Writing a trace with symbols added, in a form that Perfetto loads."""

import io
import os
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Literal, cast

from tracesym.base.containers import Stream, compressing
from tracesym.base.errors import InputError, OutputError, UsageError
from tracesym.base.files import Destination, StrPath, is_same_file, writing
from tracesym.base.phrases import Arguments, Phrase
from tracesym.base.threads import thread_pool
from tracesym.inputs.perfetto.recording import Recording, recording_of
from tracesym.model.trace import require_stacks
from tracesym.outputs.perfetto.deobfuscation_packets import deobfuscation_packets
from tracesym.outputs.perfetto.symbol_packets import frame_packets, module_packets
from tracesym.symbols.table import SymbolTable

# An archive member of symbols or of renamings is recognized by its first packet's first tag.
_SYMBOLS, _DEOBFUSCATION = b"\xea\x03", b"\x82\x04"


def write_symbolized(
    table: SymbolTable,
    destination: Destination,
    packets: Literal["both", "module", "frame"],
    symbols_only: bool,
    bundle: bool,
) -> None:
    require_stacks(trace := table.trace)
    recording = recording_of(trace)
    if packets not in ("both", "module", "frame"):
        raise UsageError(f"packets must be both, module or frame, not {packets!r}")
    if symbols_only and bundle:
        raise UsageError("a bundle holds the trace, so it cannot be symbols only")
    # Frame ids are private to a member of an archive, so other members cannot refer to them.
    can_address_frames = not (bundle or recording.is_archive)
    if packets == "frame" and not can_address_frames:
        refused = Arguments(packets=packets)
        raise UsageError(Phrase("a bundle can hold ModuleSymbols only; leave out ", refused))

    renames = deobfuscation_packets(table.java.used_renames(), trace.known.renames)
    encoders = [module_packets] if packets != "frame" else []
    if packets != "module" and can_address_frames:
        encoders.append(frame_packets)
    with (
        trace_output(recording, destination, keeps_trace=not symbols_only) as output,
        thread_pool(len(encoders)) as threads,
    ):
        # The symbol packets are encoded in other threads while the trace is copied.
        encoded = threads.map(lambda encoder: encoder(trace, table.symbols), encoders)
        added = chain.from_iterable(encoded)
        if not (symbols_only or can_address_frames):
            write_bundle(recording, b"".join(added), renames, output)
            return
        if not symbols_only:
            for part, member in recording.parts():
                _copy(member.stream, part.size, output, trace.name)
        for piece in added:
            output.write(piece)
        output.write(renames)


@contextmanager
def trace_output(
    recording: Recording, destination: Destination, keeps_trace: bool
) -> Iterator[IO[bytes]]:
    """Open a trace's output. Overwrite the input only if no data is lost, keeping compression."""
    origin = recording.origin
    is_path = isinstance(destination, str | os.PathLike) and os.path.exists(destination)
    if not (is_path and origin.path and is_same_file(origin.path, cast(StrPath, destination))):
        with writing(destination) as output:
            yield output
        return
    if not keeps_trace:
        raise OutputError(f"{destination}: is the trace itself, which the symbols would replace")
    if not recording.can_be_replaced:
        raise OutputError(f"{destination}: parts of it were left out, so it will not be replaced")
    compression = origin.packing
    with (
        writing(destination, origin.check_unchanged) as raw,
        compressing(raw, compression) as output,
    ):
        yield output


def _copy(stream: Stream, size: int, output: IO[bytes], name: str) -> None:
    while size:
        if not (piece := stream.read(min(size, 1 << 20))):
            raise InputError(f"{name}: changed while it was being read")
        output.write(piece)
        size -= len(piece)


def write_bundle(
    recording: Recording,
    symbols: bytes,
    renames: bytes,
    output: IO[bytes],
    is_verbatim: bool = False,
) -> None:
    """Write a tar of a trace and its symbols. `is_verbatim` keeps compression, like traceconv."""

    def add(name: str, size: int, stream: IO[bytes]) -> None:
        entry = tarfile.TarInfo(name)
        entry.size = size
        archive.addfile(entry, stream)

    # Existing and new packets go in one member, so that the new packets come last and win.
    earlier = {_SYMBOLS: b"", _DEOBFUSCATION: b""}
    traces = 0
    # Perfetto ignores PAX records, which are Python's default.
    with tarfile.open(fileobj=output, mode="w|", format=tarfile.USTAR_FORMAT) as archive:
        if is_verbatim and recording.is_whole and not recording.is_archive:
            with recording.origin.opened() as file:
                add("trace.perfetto", recording.origin.size, file)
        else:
            for part, member in recording.parts():
                if recording.is_archive and part.first_field in earlier:
                    earlier[part.first_field] += member.stream.read(part.size)
                else:
                    traces += 1
                    name = "trace.perfetto" if traces == 1 else f"trace{traces:04}.perfetto"
                    add(name, part.size, cast(IO[bytes], member.stream))
        for name, packets in (
            ("symbols.pb", earlier[_SYMBOLS] + symbols),
            ("deobfuscation.pb", earlier[_DEOBFUSCATION] + renames),
        ):
            if packets:
                add(name, len(packets), io.BytesIO(packets))
