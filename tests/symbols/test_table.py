import shutil
import uuid
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.binaries import addresses, build, oracle
from tests.support.data import SHOP, SHOP_SYMBOLS, SHOP_TRACE, shared, trace_of
from tests.support.pprof import SHOP_STACKS, heap_of
from tests.support.programs import llvm, program, run
from tracesym import Answer, Library, Line, Mapping
from tracesym._proto import packets_pb2 as pb
from tracesym.model.symbol_files import Layout, Segment
from tracesym.objects.addresses import to_vaddrs
from tracesym.objects.elf.file import open_elf


class Recorder:
    def __init__(self):
        self.requests = []

    def resolve(self, request):
        self.requests.append(request)
        return [Answer([Line(f"f{vaddr}")]) for vaddr in request.vaddrs]


def test_each_address_of_a_build_is_asked_once_in_one_batch():
    trace = tracesym.load(
        made.trace(
            made.interned({1: "@5 @9"}, sequence=1, path="/a.so", build_id=b"id"),
            made.interned({1: "@9 @7"}, sequence=2, path="/copy.so", build_id=b"id"),
            made.dump({1: 1}, sequence=1, pid=1),
            made.dump({1: 1}, sequence=2, pid=2),
        )
    )
    table = tracesym.SymbolTable(trace, recorder := Recorder())
    assert [(r.library.build_id, r.vaddrs) for r in recorder.requests] == [(b"id", [5, 7, 9])]
    assert [table.get(frame)[0].function for frame in trace.frames] == ["f5", "f9", "f9", "f7"]


def test_a_symbolizer_that_miscounts_is_refused():
    class Short:
        def resolve(self, request):
            return []

    with pytest.raises(tracesym.TracesymError, match="Short gave 0 answers"):
        tracesym.symbolize(tracesym.load(SHOP_TRACE), symbolizer=Short())


def test_with_no_symbolizer_it_holds_the_traces_own_symbols():
    assert (
        heap_of(SHOP_TRACE.read_bytes() + (SHOP / "peer/symbols.pb").read_bytes()).stacks()
        == SHOP_STACKS
    )


@pytest.mark.parametrize("carrier", ["interned data", "packet"])
def test_frame_symbols_as_perfetto_once_wrote_them(carrier):
    symbols = {"frame_iid": 100, "function_name_id": [7, 8], "file_name_id": [9, 8]}
    symbols["line_number"] = [1, 2]
    interned = pb.InternedData(
        function_names=[{"iid": 7, "str": b"inner"}, {"iid": 8, "str": b"outer"}],
        source_paths=[{"iid": 9, "str": b"a.h"}],
        profiled_frame_symbols=[symbols] if carrier == "interned data" else [],
    )
    packet = pb.TracePacket(
        trusted_packet_sequence_id=1,
        interned_data=interned.SerializeToString(),
        profiled_frame_symbols=symbols if carrier == "packet" else None,
    )
    recorded = made.trace(made.interned({1: "@5"}), made.dump({1: 1}))
    trace = tracesym.load(recorded + pb.Trace(packet=[packet]).SerializeToString())
    lines = tracesym.SymbolTable(trace).get(trace.frames[0])
    assert lines == (Line("inner", "a.h", 1), Line("outer", "outer", 2))


def test_an_empty_name_from_traceconv_does_not_hide_the_devices():
    module = {"path": b"/lib.so", "address_symbols": [{"address": 0, "lines": [{}]}]}
    empty = pb.Trace(packet=[{"module_symbols": module}]).SerializeToString()
    trace = tracesym.load(made.trace(made.interned({1: "_Z1fv"}), made.dump({1: 1})) + empty)
    assert tracesym.SymbolTable(trace).get(trace.frames[0])[0].function == "f()"


@pytest.mark.parametrize("name", ["shop", "android10-layout", "android10-zero-bias"])
@pytest.mark.parametrize("tool", ["GNU", "LLVM"])
def test_debug_only_files_under_any_name_give_the_same_lines(name, tool):
    objcopy = program("objcopy") if tool == "GNU" else llvm("llvm-objcopy")
    for number, path in enumerate(SHOP_SYMBOLS.iterdir()):
        run(objcopy, "--only-keep-debug", path, f"{number}.dbg")
    assert heap_of(trace_of(name), ".").stacks() == SHOP_STACKS


def test_files_match_by_build_id_and_never_by_name():
    Path("wrong").mkdir()
    shutil.copy(SHOP_SYMBOLS / "libplugin.so", "wrong/shop")
    libraries = tracesym.symbolize(tracesym.load(SHOP_TRACE), "wrong").coverage.libraries
    assert [each.library.name for each in libraries if each.file] == ["libplugin.so"]


def test_a_rust_program_has_its_known_leaks():
    folder = shared("cases/rust-legacy")
    totals = heap_of(folder / "trace.pftrace", folder / "symbols", names="short").by_function()
    assert totals["ledger::books::journal"] == 8600
    assert totals["<ledger::books::Savings as ledger::books::Account>::open"] == 9001


LLD = (Segment(vaddr=0x15A40, file_offset=0x14A40, size=0x40000, alignment=0x1000),)
NOT_PIE = (Segment(vaddr=0x401000, file_offset=0x1000, size=0x1000, alignment=0x1000),)


@pytest.mark.parametrize("is_debug_only", [False, True])
@pytest.mark.parametrize(
    ("code", "exact_offset", "start_offset", "load_bias", "rel_pc", "vaddr"),
    [
        pytest.param(LLD, 0x14000, 0, 0x1000, 0x16234, 0x16234, id="ordinary"),
        pytest.param(LLD, 0x3D8000, 0x3C4000, 0, 0x15234, 0x16234, id="in an APK, no bias"),
        pytest.param(LLD, None, 0, 0x1000, 0x16234, 0x16234, id="no exact offset"),
        pytest.param(LLD, 0x40000, 0, 0x1000, 0x41234, 0x41234, id="split mapping"),
        pytest.param(LLD, 0x14000, 0, 0x1000, 0x1234, None, id="outside the code"),
        pytest.param(NOT_PIE, 0x1000, 0, 0x400000, 0x401136, 0x401136, id="not PIE"),
        pytest.param(NOT_PIE, 0x1000, 0, 0, 0x1136, 0x401136, id="not PIE, no bias"),
    ],
)
def test_address_correction(
    code, exact_offset, start_offset, load_bias, rel_pc, vaddr, is_debug_only
):
    mapping = Mapping(Library("/lib.so", b"id"), 0, 0, exact_offset, start_offset, load_bias)
    assert to_vaddrs([rel_pc], mapping, Layout(code, is_debug_only, 0)) == [vaddr]


def test_chromes_ids_and_offsets_match_an_elf_file():
    """Chrome gives the id in Breakpad's form, and counts from the program's first byte."""
    library = build("gcc", "-Wl,-Ttext-segment=0x400000")
    vaddr = addresses(library)[40]
    with open_elf(library) as elf:
        module_id = uuid.UUID(bytes_le=elf.build_id[:16]).hex.upper().encode() + b"0"
    packet = made.interned({1: f"@{vaddr - 0x400000}"}, build_id=module_id)
    result = tracesym.read(made.trace(packet, made.dump({1: 1})), library)
    lines = result.table.get(result.trace.frames[0])
    assert [line[:3] for line in lines] == [line[:3] for line in oracle(library, [vaddr])[0]] != []
