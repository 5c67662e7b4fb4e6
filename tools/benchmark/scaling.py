"""How time and memory grow when a made heap trace grows tenfold in one way."""

import random
from functools import partial
from pathlib import Path
from typing import NamedTuple

from elftools.elf.elffile import ELFFile
from measuring import TRACESYM, megabytes, paired, print_header, print_row, seconds, verdict
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

_SAMPLES_PER_PACKET = 10_000


class Shape(NamedTuple):
    samples: int = 5000
    """In each dump of each process."""
    dumps: int = 1
    processes: int = 1
    addresses: int = 100
    depth: int = 20


# Each is large enough that start-up does not hide its growth.
SMALLER = {
    "samples": Shape(samples=100_000),
    "dumps": Shape(dumps=50),
    "processes": Shape(processes=50),
    "addresses": Shape(samples=20_000, addresses=10_000),
}


def run(library: Path, scratch: Path, runs: int) -> None:
    print_header("Ten times the", "From", "Seconds", "Growth", "Memory", "Growth", "Result")
    for dimension, smaller in SMALLER.items():
        size = getattr(smaller, dimension)
        commands: list[list[str | Path]] = []
        for name, shape in (
            ("large", smaller._replace(**{dimension: 10 * size})),
            ("small", smaller),
        ):
            write_trace(trace := scratch / name, shape, library)
            flags = ["--dump", "all", "--no-cache", "--no-discover", "-o", f"{scratch}/out/"]
            commands.append([TRACESYM, "to-pprof", trace, "-s", library, *flags])
        long, short = paired(
            partial(seconds, commands[0]), partial(seconds, commands[1]), min(runs, 3)
        )
        much, little = (megabytes(command)[1] for command in commands)
        print_row(
            *(dimension, f"{size:,}", f"{short:.2f} to {long:.2f}", f"{long / short:.1f}"),
            *(f"{little:.0f} to {much:.0f} MB", f"{much / little:.1f}"),
            verdict(long <= 12 * short and much <= 12 * little),
        )


def write_trace(path: Path, shape: Shape, library: Path) -> None:
    generator = random.Random(0)
    with path.open("wb") as file:

        def write(**fields: object) -> None:
            packet = pb.TracePacket(trusted_packet_sequence_id=1, **fields)
            file.write(pb.Trace(packet=[packet]).SerializeToString())

        write(sequence_flags=1, interned_data=_frames(library, shape.addresses, generator))
        ids = range(1, shape.samples + 1)
        parts = [
            ids[at : at + _SAMPLES_PER_PACKET] for at in range(0, len(ids), _SAMPLES_PER_PACKET)
        ]
        for part in parts:
            frames = partial(generator.choices, range(1, shape.addresses + 1), k=shape.depth)
            write(interned_data={"callstacks": [{"iid": i, "frame_ids": frames()} for i in part]})
        for dump in range(1, shape.dumps + 1):
            for part in parts:
                rows = [
                    {"callstack_id": i, "self_allocated": 64 * dump, "alloc_count": dump}
                    for i in part
                ]
                samples = pb.ProfilePacket.ProcessHeapSamples(samples=rows, timestamp=dump)
                for samples.pid in range(1, shape.processes + 1):
                    write(
                        timestamp=dump,
                        profile_packet={"process_dumps": [samples], "continued": True},
                    )
            write(profile_packet={"continued": False})


def _frames(library: Path, count: int, generator: random.Random) -> object:
    with library.open("rb") as file:
        elf = ELFFile(file)
        text, note = elf.get_section_by_name(".text"), elf.get_section_by_name(".note.gnu.build-id")
        assert text and note
        vaddrs = generator.sample(range(text["sh_addr"], text["sh_addr"] + text["sh_size"]), count)
        return pb.InternedData(
            build_ids=[{"iid": 1, "str": note.data()[16:]}],
            mappings=[{"iid": 1, "build_id": 1, "load_bias": 2**40}],  # So that none is corrected.
            frames=[{"iid": i, "mapping_id": 1, "rel_pc": at} for i, at in enumerate(vaddrs, 1)],
        )
