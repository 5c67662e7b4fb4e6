from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.data import SHOP, SHOP_TRACE, shared
from tests.support.pprof import heap_of
from tracesym.objects.breakpad import BreakpadFile

BUILD_ID = bytes.fromhex("7f0715c286f8b16c10e4ad349cda3b9b56c7a773")
MODULE_ID = "C215077FF8866CB110E4AD349CDA3B9B0"
SYMBOLS = f"""MODULE Linux arm64 {MODULE_ID} lib.so
FILE 1 a.cc
FILE 2 my folder/b.h
FILE 3 c.h
INLINE_ORIGIN 5 middle(int, char)
INLINE_ORIGIN 6 -1 inner
PUBLIC 0 0 header
PUBLIC m 200 0 exported
FUNC 300 10 0 later
FUNC m 100 40 0 f
INLINE 0 12 1 5 110 20
INLINE 1 30 2 6 118 8
118 8 77 3
100 18 11 1
STACK CFI INIT 100 40 .cfa: sp 0 +
"""
EXPECTED = {
    0x50: [],
    0x104: [("f", "a.cc", 11)],
    0x11A: [("inner", "c.h", 77), ("middle(int, char)", "my folder/b.h", 30), ("f", "a.cc", 12)],
    0x138: [("f", "", 0)],
    0x150: [],
    0x250: [("exported", "", 0)],
    0x350: [],
}


def lines_through(symbols, build_id=BUILD_ID, base=0, **mapping):
    stack = " ".join(f"@{base + offset}" for offset in EXPECTED)
    packet = made.interned({1: stack}, build_id=build_id)
    packet.interned_data.mappings[0].MergeFrom(type(packet.interned_data.mappings[0])(**mapping))
    trace = tracesym.load(made.trace(packet, made.dump({1: 1})))
    table = tracesym.symbolize(trace, symbols).table
    return {f.rel_pc - base: [tuple(line[:3]) for line in table.get(f)] for f in trace.frames}


@pytest.mark.parametrize("place", ["flat.sym", f"lib.so/{MODULE_ID}/lib.so.sym"])
@pytest.mark.parametrize("build_id", [BUILD_ID, MODULE_ID.encode()])
@pytest.mark.parametrize(
    "saved", [{}, *({"newline": "\r\n", "encoding": name} for name in ("utf-8-sig", "utf-16"))]
)
def test_lookup(place, build_id, saved):
    Path(place).parent.mkdir(parents=True, exist_ok=True)
    Path(place).write_text(SYMBOLS, **saved)
    assert lines_through(".", build_id) == EXPECTED


def test_a_program_at_a_fixed_address():
    Path("a.sym").write_text(SYMBOLS)
    assert lines_through(".", base=0x400000, start=0x400000, load_bias=0x400000) == EXPECTED


def test_the_full_id_must_match_where_the_file_gives_it():
    other = (BUILD_ID[:16] + b"else").hex()
    Path("a.sym").write_text(SYMBOLS.replace("FILE 1", f"INFO CODE_ID {other}\nFILE 1"))
    assert not any(lines_through(".").values())


def test_it_ranks_above_a_stripped_file_and_below_dwarf():
    module_id = "184B6B461129284ABA11ED370C7D6DB90"
    Path("shop.sym").write_text(f"MODULE Linux x86_64 {module_id} shop\nFUNC 1 9999 0 anything\n")
    assert "anything" in heap_of(SHOP_TRACE, SHOP / "stripped", ".").by_function()
    assert "anything" not in heap_of(SHOP_TRACE, ".", SHOP / "symbols").by_function()


def test_a_real_file_with_inlines_agrees_with_its_twin_without():
    """The twin gives each address the line in its real function."""
    plain = shared("public/breakpad/basic.full.sym").read_bytes()
    truth = {}
    for record in plain.decode().splitlines():
        fields = record.split(" ", 4)
        if fields[0] == "FUNC":
            function = fields[4]
        elif len(fields) == 4 and fields[0].islower() | fields[0].isdigit():
            truth[int(fields[0], 16)] = function, int(fields[2])
    answers = BreakpadFile(plain).lookup(list(truth))
    assert [(line.function, line.line) for (line,) in answers] == list(truth.values())
    inlined = BreakpadFile(shared("public/breakpad/basic.full.inlines.sym").read_bytes())
    answers = inlined.lookup(list(truth))
    assert [(lines[-1].function, lines[-1].line) for lines in answers] == list(truth.values())
    assert max(map(len, answers)) > 3


@pytest.mark.parametrize("code_id", ["", "INFO CODE_ID 67E9247C814E392BA027DBDE6748FCBF\n"])
def test_a_macho_modules_id_is_its_uuid_unswapped(code_id):
    module = "MODULE mac arm64 67E9247C814E392BA027DBDE6748FCBF0 app\n"
    Path("app.sym").write_text(f"{module}{code_id}FUNC 1000 10 0 exact\n")
    (frame,) = tracesym.addr("67E9247C-814E-392B-A027-DBDE6748FCBF", [0x1004], "app.sym").frames
    assert frame.lines[0].function == "exact"
