"""The modes of the traceconv command that output a Perfetto trace's packets."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from tracesym import InputError, Notice, Symbolized, SymbolSource, Trace, symbolize
from tracesym.base.files import Destination, writing
from tracesym.core.cursor import Buffer
from tracesym.inputs import perfetto
from tracesym.inputs.formats import opened_input
from tracesym.inputs.origin import Origin, Source
from tracesym.inputs.perfetto import framing
from tracesym.inputs.perfetto.recording import Recording, blaming, recording_of
from tracesym.inputs.recognize import why_not_a_trace
from tracesym.java.map_files import MapFile, gather_maps
from tracesym.java.r8_map import open_map
from tracesym.model.renames import UNKNOWN_PACKAGE, Renames
from tracesym.outputs.perfetto.append import trace_output, write_bundle
from tracesym.outputs.perfetto.deobfuscation_packets import deobfuscation_packets
from tracesym.outputs.perfetto.symbol_packets import module_packets
from tracesym.sources import discovery


def discovered_symbols(with_folders: bool) -> list[Path | SymbolSource]:
    return [*(discovery.usual_folders() if with_folders else ()), discovery.RecordedPaths()]


def discovered_maps() -> list[MapFile]:
    return list(gather_maps((), (), discover=True))


def fault_of_map(path: str) -> str:
    try:
        with open_map(Path(path)):
            return ""
    except InputError as error:
        return str(error)


def write_module_symbols(result: Symbolized, destination: Destination) -> None:
    packets = b"".join(module_packets(result.trace, result.table.symbols))
    with writing(destination) as output:
        output.write(packets)


def write_maps(
    maps: Iterable[tuple[str | None, str]], trace: Trace | None, destination: Destination
) -> list[Notice]:
    """Write each R8 map in full, with exact entries added for the methods that the trace uses."""
    packets, notices = b"", []
    for file in gather_maps(maps, (), discover=False):
        with open_map(file.path) as r8_map:
            renames = r8_map.renames()
        notices += r8_map.notices()
        package, used = file.package or UNKNOWN_PACKAGE, Renames()
        if trace:
            java = symbolize(trace, mappings=[file[:2]]).table.java
            package, used = next(iter(java.used_renames().items()), (package, used))
        for name, renamed in used.items():
            renames[name].methods |= renamed.methods
        packets += deobfuscation_packets({package: renames}, stored={})
    with writing(destination) as output:
        output.write(packets)
    return notices


def write_any_bundle(result: Symbolized, destination: Destination) -> None:
    """Write a bundle of a trace and its symbols, even if the trace holds no profile."""
    trace = result.trace
    symbols = b"".join(module_packets(trace, result.table.symbols))
    used = result.table.java.used_renames()
    renames = deobfuscation_packets(used, trace.known.renames)
    with trace_output(recording_of(trace), destination, keeps_trace=True) as output:
        write_bundle(recording_of(trace), symbols, renames, output, is_verbatim=True)


def write_decompressed(source: Source, destination: Destination) -> list[Notice]:
    expander = framing.Expander((origin := Origin(source)).size)
    with blaming(origin), opened_input(origin) as (input_format, opened):
        if input_format is not perfetto:
            cause = why_not_a_trace(opened.listing[0])
            raise InputError.about(origin.name, f"not a Perfetto trace: {cause}")
        recording = Recording(opened)
        with writing(destination) as output:
            for _, batches in recording.read(opened.members):
                for batch in batches:
                    output.writelines(_expanded(batch, expander))
    return [*opened.notices, *recording.notices]


def _expanded(batch: framing.Batch, expander: framing.Expander) -> Iterator[Buffer]:
    if batch.run.is_plain:
        yield batch.records
    for packet in batch.packets:  # Fields that our schema lacks are copied unchanged.
        if packet.WhichOneof("data") in framing.COMPRESSED:
            yield expander.expand(packet)
        else:
            yield framing.record_of(packet)
