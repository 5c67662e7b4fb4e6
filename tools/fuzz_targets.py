"""Each parser as a function of bytes, with its seeds. Any error but a TracesymError is a fault."""

import gzip
import io
import random
import tarfile
import zipfile
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import zstandard
from google.protobuf.message import DecodeError, Message
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace

import tracesym
from tracesym._proto.pprof_pb2 import Profile
from tracesym.base.errors import MalformedError
from tracesym.core.cfi import CfiSection
from tracesym.core.id_map import IdMap
from tracesym.core.unwind import ARM64, X86_64, Ending, Unwinder
from tracesym.core.unwind_rules import NoRules, Rules
from tracesym.inputs.origin import Origin
from tracesym.inputs.perfetto.preview import preview_frames
from tracesym.inputs.tables.schema import REQUIRED
from tracesym.model.frame_table import FrameTable
from tracesym.objects import breakpad, elf, macho

ROOT = Path(__file__).resolve().parent.parent
SEEDS, CASES = ROOT / "tests/fuzz/seeds", ROOT / "tests/cases"
APK_TRACE = CASES / "apk/trace.pftrace"
_BETWEEN_TABLES = b"\n====\n"


class Target(NamedTuple):
    run: Callable[[bytes, Path], object]
    """Takes the input and a scratch folder."""
    seeds: Callable[[Path], list[bytes]]
    schema: type[Message] | None = None


def with_odd_field(data: bytes, schema: type[Message], generator: random.Random) -> bytes:
    """The message with one field given an edge value or none. Changing bytes seldom gets as far."""
    try:
        messages = [root := schema.FromString(data)]
    except DecodeError:
        return data
    for message in messages:
        for field, value in message.ListFields():
            if field.message_type:
                messages += value if field.is_repeated else [value]
    message = generator.choice(messages)
    is_set = [each.name for each, _ in message.ListFields()] * (generator.random() < 0.5)
    if not (names := is_set or list(message.DESCRIPTOR.fields_by_name)):
        return data
    chosen = message.DESCRIPTOR.fields_by_name[generator.choice(names)]
    value = generator.choice(
        [0, 1, 2, 9, 64, 2**31 - 1, 2**32 - 1, 2**63, 2**64 - 1, -1, "", "a.b"]
    )
    with suppress(OverflowError, TypeError, ValueError, AttributeError):
        if generator.random() < 0.2:
            message.ClearField(chosen.name)
        elif chosen.is_repeated:
            items = getattr(message, chosen.name)
            items.append(generator.choice(items) if chosen.message_type and items else value)
        else:
            setattr(message, chosen.name, value)
    return root.SerializeToString()


def _export(profile: tracesym.Profile) -> None:
    tracesym.write_pprof(profile, io.BytesIO())
    tracesym.write_folded(profile, io.BytesIO(), threads="prefix", cold=True)
    tracesym.to_tables(profile)
    tracesym.diff(profile, profile)


def _trace_or_pprof(data: bytes, scratch: Path) -> None:
    content = tracesym.read(data)
    if isinstance(content, tracesym.Profile):
        _export(content)
        return
    assert content.coverage.percent <= 100
    content.write(io.BytesIO())
    for profile in content.profiles():
        _export(profile)
    tracesym.leaks(content, everything=True)
    tracesym.retainers(content)


def _preview(data: bytes, scratch: Path) -> FrameTable:
    return preview_frames(Origin(data))


def _slices(data: bytes, scratch: Path) -> None:
    if isinstance(content := tracesym.read(data), tracesym.Symbolized):
        _export(content.profile(kind="slices"))
        for during in ("startup", "jank", "*"):
            with suppress(tracesym.UsageError):
                _export(content.profile(kind="slices", during=during))
                _export(content.profile(event="off-cpu", during=during))


def _hprof(data: bytes, scratch: Path) -> None:
    content = tracesym.read(data)
    tracesym.retainers(content)
    tracesym.leaks(content, everything=True)
    _export(content.profile(tree="dominators"))


def _perf(data: bytes, scratch: Path) -> None:
    for profile in tracesym.read(data).profiles():
        tracesym.write_pprof(profile, io.BytesIO())


def _raw_stack(data: bytes, scratch: Path) -> None:
    """The input is an unwind table, which also serves as the registers and the stack."""
    endings = set()
    for is_eh_frame, cpu in ((True, X86_64), (False, ARM64)):
        section, addresses = CfiSection(data, 0x2000, is_eh_frame), IdMap()

        def rules_at(_: int, address: int, section: CfiSection = section) -> Rules | NoRules:
            try:
                return section.rules_at(address % 0x4000) or NoRules.NO_TABLE
            except MalformedError:
                return NoRules.DAMAGED

        unwinder = Unwinder(cpu, addresses, 2**48 - 1, rules_at)
        unwinder.enter(array("Q", [0x100]), array("q", [0, 1]))
        for pc in range(0x1000, 0x1800, 0x44):
            registers = [0x7000 + 8 * number for number in range(len(cpu.of_perf_bits))]
            registers[cpu.of_perf_bits.index(cpu.pc)] = pc
            registers[cpu.of_perf_bits.index(cpu.stack_pointer)] = 0x7000
            raw = array("Q", [*registers, 0]).tobytes() + data
            endings.add(unwinder.unwind(raw, (1 << len(registers)) - 1, False))
    if Ending.DAMAGED in endings:
        raise tracesym.InputError("a damaged table")


def _side_file(data: bytes, scratch: Path) -> None:
    """The input is tried as each of the files that name a perf recording's frames."""
    for name in ("perf-7.map", "jit-7.dump", "kallsyms"):
        (scratch / name).write_bytes(data)
    profile = tracesym.read(SEEDS / "perf/side-files.data", scratch).profile()
    tracesym.write_pprof(profile, io.BytesIO())
    if not profile.named_percent():
        raise tracesym.InputError("no name")


def _unwound_perf(data: bytes, scratch: Path) -> None:
    _export(tracesym.read(data, SEEDS / "unwound-perf/program").profile())


def _log(data: bytes, scratch: Path) -> None:
    if not sum(len(part.frames) for part in tracesym.stack(data)):
        raise tracesym.InputError("no frame")


def _macho(data: bytes, scratch: Path) -> None:
    path = _saved(data, scratch)
    for build in macho.describe(path):
        library = tracesym.Library("lib", build.build_id)
        macho.lookup(tracesym.Request(library, path, range(0x200, 0x800, 8)), path)


def _framing(data: bytes, scratch: Path) -> None:
    tracesym.symbolize(tracesym.load(data)).write(io.BytesIO())


def _saved(data: bytes, scratch: Path) -> Path:
    (path := scratch / "input").write_bytes(data)
    return path


def _dwarf(data: bytes, scratch: Path) -> None:
    request = tracesym.Request(
        tracesym.Library("lib.so", b""), _saved(data, scratch), range(0x1000, 0x2000, 8)
    )
    elf.describe(scratch / "input")
    elf.lookup(request, scratch / "input")
    # Here a bug of ours would be caught, and show only as this reason.
    coverage = tracesym.symbolize(_loaded(APK_TRACE), scratch / "input").coverage
    assert tracesym.Reason.INTERNAL_ERROR not in [row.reason for row in coverage.libraries]


def _breakpad(data: bytes, scratch: Path) -> None:
    path = _saved(data, scratch)
    breakpad.lookup(tracesym.Request(tracesym.Library("", b""), path, range(0, 0x400, 6)), path)


def _r8(data: bytes, scratch: Path) -> None:
    result = tracesym.symbolize(_loaded(SEEDS / "packets/java.pb"), mappings=_saved(data, scratch))
    result.write(io.BytesIO())
    tracesym.write_pprof(result.profile(), io.BytesIO())


def _autofdo(data: bytes, scratch: Path) -> None:
    tracesym.write_autofdo(data, CASES / "apk/symbols/apkhost", io.BytesIO())


def _tables(data: bytes, scratch: Path) -> None:
    parts = data.split(_BETWEEN_TABLES)
    for number, name in enumerate(REQUIRED):
        (scratch / f"{name}.csv").write_bytes(b"".join(parts[number : number + 1]))
    tracesym.write_pprof(tracesym.from_tables(scratch), io.BytesIO())


@cache
def _loaded(path: Path) -> tracesym.Trace:
    return tracesym.load(path)


def _small_profile() -> tracesym.Profile:
    return tracesym.symbolize(_loaded(APK_TRACE), CASES / "apk/symbols").heap()


def _files(*patterns: str) -> Callable[[Path], list[bytes]]:
    return lambda _: [path.read_bytes() for each in patterns for path in sorted(ROOT.glob(each))]


def _wrapped_traces() -> Iterator[bytes]:
    raw = APK_TRACE.read_bytes()
    yield from (raw, gzip.compress(raw, mtime=0), zstandard.compress(raw))
    yield (CASES / "compressed-zstd/trace.pftrace").read_bytes()
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("trace"), raw)
    yield zipped.getvalue()
    with tarfile.open(fileobj=(tarred := io.BytesIO()), mode="w") as bundle:
        (entry := tarfile.TarInfo("trace")).size = len(raw)
        bundle.addfile(entry, io.BytesIO(raw))
    yield tarred.getvalue()[:4096]


def _pprof_seeds(scratch: Path) -> list[bytes]:
    tracesym.write_pprof(_small_profile(), stream := io.BytesIO())
    return [gzip.decompress(stream.getvalue())]


def _table_seeds(scratch: Path) -> list[bytes]:
    tracesym.write_tables(_small_profile(), scratch)
    return [_BETWEEN_TABLES.join((scratch / f"{name}.csv").read_bytes() for name in REQUIRED)]


_TRACES = [
    f"tests/cases/{name}/trace.pftrace"
    for name in ("android10-layout", "continuous-at-max", "continuous-revisit")
]
_REAL_RECORDINGS = [
    f"../shared/public/{name}.data"
    for name in (
        "linux-perf/sleep.*",
        "simpleperf/perf_test_vmlinux",
        "simpleperf/perf_with_meta_info",
        "simpleperf/perf_with_add_counter",
        "simpleperf/perf_with_tracepoint_event",
    )
]
"""Used if they are there."""
TARGETS = {
    "framing": Target(_framing, lambda _: list(_wrapped_traces())),
    "packets": Target(_trace_or_pprof, _files("tests/fuzz/seeds/packets/*", *_TRACES), Trace),
    "preview": Target(_preview, _files("tests/fuzz/seeds/packets/*", *_TRACES), Trace),
    "slices": Target(_slices, _files("tests/fuzz/seeds/slices/*"), Trace),
    "dwarf": Target(
        _dwarf,
        _files(
            "tests/cases/apk/symbols/libgame.so",
            "tests/cases/cpp-gcc/symbols/lib*",
            "tests/cases/c-clang/symbols/*",
        ),
    ),
    "breakpad": Target(_breakpad, _files("tests/fuzz/seeds/breakpad/*")),
    "hprof": Target(_hprof, _files("tests/fuzz/seeds/hprof/*")),
    "perf": Target(_perf, _files("tests/fuzz/seeds/perf/*", *_REAL_RECORDINGS)),
    "unwound-perf": Target(_unwound_perf, _files("tests/fuzz/seeds/unwound-perf/*.data")),
    "raw-stack": Target(_raw_stack, _files("tests/fuzz/seeds/raw-stack/*")),
    "side-file": Target(_side_file, _files("tests/fuzz/seeds/side-file/*")),
    "folded": Target(_trace_or_pprof, lambda _: [b"main;a (b.py:3);c_[k] 3\nl+0x1f;[unknown] 1\n"]),
    "report-sample": Target(_perf, _files("tests/fuzz/seeds/report-sample/*")),
    "log": Target(_log, _files("examples/cpu/crash.txt", "tests/fuzz/seeds/log/*")),
    "macho": Target(_macho, _files("tests/fuzz/seeds/macho/*")),
    "r8": Target(_r8, _files("tests/fuzz/seeds/r8/*")),
    "autofdo": Target(_autofdo, _files("tests/fuzz/seeds/autofdo/*")),
    "tables": Target(_tables, _table_seeds),
    "pprof": Target(_trace_or_pprof, _pprof_seeds, Profile),
}
