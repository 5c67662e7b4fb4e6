"""Small inputs that would cost gigabytes or minutes, under caps on memory and CPU time."""

import gzip
from pathlib import Path

import pytest
import zstandard

from tests.support import made
from tests.support.archives import zipped
from tests.support.binaries import address_of, recorded
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE
from tests.support.java import java_trace
from tests.support.processes import cap, finish, start
from tests.support.programs import program, run

DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def capped(*arguments):
    code, out, err = finish(start(*arguments, setup=cap("DATA", 300 << 20) + cap("CPU", 10)))
    assert "out of memory" not in err
    return code, out.decode() + err


@pytest.mark.parametrize(
    "name",
    ["_Z1f" + "P" * 100_000 + "i", "_Z1f1AIiiE" + "".join(f"S_IS{n}_S{n}_E" for n in DIGITS[:32])],
    ids=["deep", "doubling"],
)
def test_a_name_that_cannot_be_demangled_cheaply_stays_mangled(name):
    Path("t").write_bytes(made.trace(made.interned({1: name}), made.dump({1: 1})))
    code, shown = capped("top", "t", "--names", "short")
    assert (code, name in shown) == (0, True)


def test_compressed_packets_share_one_allowance():
    packet = made.pb.TracePacket(zstd_compressed_packets=zstandard.compress(b"\n\0" * 2_000_000))
    Path("t").write_bytes(made.trace(*[packet] * 200))
    code, shown = capped("info", "t")
    assert (code, "limit of 500-fold" in shown) == (3, True)


@pytest.mark.parametrize("arguments", [["info", "z"], ["doctor", SHOP_TRACE, "-s", "z"]])
def test_nested_archives_share_one_allowance(arguments):
    content = b"leaf"
    for _ in range(7):
        content = zipped(dict.fromkeys(DIGITS[:16], content))
    Path("z").write_bytes(content)
    assert "limit of 500-fold" in capped(*arguments)[1]


def test_endlessly_nested_inlined_calls():
    Path("deep.s").write_text("""
        .text; .type f, @function; f: .fill 16, 1, 0x90; .size f, 16
        .section .debug_abbrev; .byte 1, 0x11, 1, 0x11, 1, 0x12, 0x0b, 0, 0
        .byte 2, 0x2e, 1, 0x11, 1, 0x12, 0x0b, 0, 0, 3, 0x1d, 1, 0x11, 1, 0x12, 0x0b, 0, 0, 0
        .section .debug_info; .long 2f - 1f; 1: .short 4; .long 0; .byte 8
        .byte 1; .quad f; .byte 16, 2; .quad f; .byte 16
        .rept 100000; .byte 3; .quad f; .byte 16; .endr; .fill 100002; 2:
    """)
    run(program("gcc"), "-shared", "-nostdlib", "-Wl,--build-id", "deep.s", "-o", "l.so")
    Path("t").write_bytes(recorded("l.so", address_of("f", "l.so")))
    code, shown = capped("top", "t", "-s", "l.so")
    assert (code, "limit of 1,024" in shown) == (0, True)


@pytest.mark.parametrize(
    "members",
    ["a->" * 40_000 + "\n", "".join(f"    int field{n} -> f\n" for n in range(20_000))],
    ids=["arrows", "fields"],
)
def test_odd_maps(members):
    Path("t").write_bytes(java_trace("a.b.c"))
    Path("map").write_text(f"Main -> a.b:\n    void run() -> c\n{members}")
    assert "Main.run" in capped("top", "t", "--mapping", "map")[1]


@pytest.mark.parametrize("sizes", [[2**63 - 1] * 3, [2**64 - 3]])
def test_counts_that_would_overflow(sizes):
    stacks = {iid: f"f{iid}" for iid in range(1, len(sizes) + 1)}
    Path("t").write_bytes(made.trace(made.interned(stacks), made.dump(dict(enumerate(sizes, 1)))))
    code, shown = capped("top", "t")
    assert (code, "limit of 2^62" in shown) == (3, True)


def test_demangled_names_share_one_allowance():
    doubling = "".join(f"S_IS{n}_S{n}_E" for n in DIGITS[:15])
    names = {number: f"_Z5f{number:04}1AIiiE{doubling}" for number in range(1, 1500)}
    Path("t").write_bytes(made.trace(made.interned(names), made.dump(dict.fromkeys(names, 1))))
    assert capped("to-pprof", "t")[0] == 0


def test_a_symbol_file_is_not_extracted_from_a_bomb():
    padded = (SHOP_SYMBOLS / "shop").read_bytes() + bytes(200 << 20)
    Path("shop.gz.gz").write_bytes(gzip.compress(gzip.compress(padded)))
    assert "expands past the limit" in capped("doctor", SHOP_TRACE, "-s", "shop.gz.gz")[1]
