"""The tar of a trace and its symbols that the Perfetto UI opens."""

import io
from typing import IO, cast

from tracesym.inputs.perfetto.recording import Recording

# Each is known by the tag that its first packet starts with.
_SYMBOLS, _DEOBFUSCATION = b"\xea\x03", b"\x82\x04"


def write_bundle(
    recording: Recording,
    symbols: bytes,
    renames: bytes,
    output: IO[bytes],
    is_verbatim: bool = False,
) -> None:
    """With `is_verbatim`, a compressed trace stays compressed, as in traceconv's bundles."""
    import tarfile

    def add(name: str, size: int, stream: IO[bytes]) -> None:
        entry = tarfile.TarInfo(name)
        entry.size = size
        archive.addfile(entry, stream)

    # Old and new go in one member, so that the newer come last and win.
    earlier = {_SYMBOLS: b"", _DEOBFUSCATION: b""}
    traces = 0
    # Perfetto ignores PAX records, which are Python's default.
    with tarfile.open(fileobj=output, mode="w|", format=tarfile.USTAR_FORMAT) as archive:
        if is_verbatim and recording.is_whole and not recording.is_archive:
            with recording.origin.opened() as file:
                add("trace.perfetto", recording.origin.size, file)
        else:
            for part, stream in recording.parts():
                if recording.is_archive and part.first_field in earlier:
                    earlier[part.first_field] += stream.read(part.size)
                else:
                    traces += 1
                    name = "trace.perfetto" if traces == 1 else f"trace{traces:04}.perfetto"
                    add(name, part.size, cast(IO[bytes], stream))
        for name, packets in (
            ("symbols.pb", earlier[_SYMBOLS] + symbols),
            ("deobfuscation.pb", earlier[_DEOBFUSCATION] + renames),
        ):
            if packets:
                add(name, len(packets), io.BytesIO(packets))
