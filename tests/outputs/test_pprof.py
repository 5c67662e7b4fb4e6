import pytest

import tracesym
from tests.support import made
from tests.support.binaries import oracle
from tests.support.data import SHOP, SHOP_SYMBOLS, SHOP_TRACE
from tests.support.pprof import Pprof, go_pprof, heap_of


def test_types_period_time_and_labels():
    profile = heap_of(SHOP_TRACE, SHOP_SYMBOLS)
    assert profile.types == [
        ("alloc_objects", "count"),
        ("alloc_space", "bytes"),
        ("inuse_objects", "count"),
        ("inuse_space", "bytes"),
    ]
    message = profile.message
    assert (profile.strings[message.period_type.type], message.period) == ("space", 1)
    assert profile.labels(message.sample[0]) == {
        "process": "shop",
        "pid": 15,
        "heap": "libc.malloc",
    }
    timed = heap_of(made.trace(made.CLOCKS, made.interned({1: "a"}), made.dump({1: 1}, time=5000)))
    assert (timed.message.time_nanos, timed.message.duration_nanos) == (17 * 10**17, 4000)


def test_mappings_say_what_was_named():
    profile = heap_of(SHOP_TRACE, SHOP_SYMBOLS / "shop")
    by_name = {profile.strings[m.filename].rpartition("/")[2]: m for m in profile.message.mapping}
    assert next(iter(by_name)) == "shop"
    shop, libc = by_name["shop"], by_name["libc.so.6"]
    assert shop.has_filenames and shop.has_line_numbers and shop.has_inline_frames
    assert libc.has_functions and not libc.has_line_numbers
    assert bytes.fromhex(profile.strings[shop.build_id]) in (SHOP_SYMBOLS / "shop").read_bytes()
    for location in profile.message.location:
        mapping = profile.mappings[location.mapping_id]
        assert mapping.memory_start <= location.address < mapping.memory_limit


def test_functions_keep_their_mangled_name_and_first_line():
    profile = heap_of(SHOP_TRACE, SHOP_SYMBOLS)
    functions = {profile.strings[f.name]: f for f in profile.message.function}
    settle = functions["shop::Card::Settle() const"]
    assert (profile.strings[settle.system_name], settle.start_line) == (
        "_ZNK4shop4Card6SettleEv",
        38,
    )
    assert "" not in functions


def test_go_pprof_reads_it_without_a_word_about_named_libraries():
    tracesym.write_pprof(tracesym.symbolize(tracesym.load(SHOP_TRACE), SHOP_SYMBOLS).heap(), "p.gz")
    top = go_pprof("-top", "-cum", "-inuse_space", "-unit=B", "p.gz")
    assert any(" 7001B " in line and "Card::Settle" in line for line in top.stdout.splitlines())
    listing = go_pprof(
        "-list=Settle", f"-source_path={SHOP / 'src'}", "-trim_path=/src/demo", "p.gz"
    )
    assert "new char[7001]" in listing.stdout
    assert top.stderr == listing.stderr == ""


def test_an_unnamed_frame_keeps_an_address_that_can_be_looked_up_later():
    profile = heap_of(SHOP_TRACE)
    shop = profile.message.mapping[0]
    assert not shop.has_functions
    (sample,) = (each for each in profile.message.sample if each.value[-1] == 7001)
    location = profile.locations[sample.location_id[2]]
    assert not location.line
    vaddr = location.address - shop.memory_start + shop.file_offset + 0x1000
    assert oracle(SHOP_SYMBOLS / "shop", [vaddr])[0][0][0] == "shop::Card::Settle() const"


def test_the_builder():
    builder = tracesym.ProfileBuilder([("calls", "count"), ("change", "bytes")])
    inner, outer = builder.add_function("inner", "a.h"), builder.add_function("outer", "a.c")
    leaf = builder.add_location([(inner, 3), (outer, 9)])
    assert builder.add_location([(builder.add_function("inner", "a.h"), 3), (outer, 9)]) == leaf
    builder.add_sample([leaf, builder.add_location(address=0x10)], [2, -(2**63)], {"cpu": 0})
    builder.add_sample([], [1, 300])
    profile = Pprof(builder.serialize())
    assert profile.stacks() == {
        (("", (("inner", "a.h", 3), ("outer", "a.c", 9))), ("", ())): [2, -(2**63)],
        (): [1, 300],
    }
    assert profile.message.sample[0].label[0].num_unit != 0


@pytest.mark.parametrize("count", [0, 127, 128, 17_000])
def test_location_ids_of_every_width(count):
    builder = tracesym.ProfileBuilder([("n", "count")])
    ids = [builder.add_location(address=address) for address in range(count)]
    builder.add_sample(ids, [1])
    assert Pprof(builder.serialize()).message.sample[0].location_id == ids


def test_the_builder_refuses_what_pprof_would():
    builder = tracesym.ProfileBuilder([("n", "count")])
    for mistake in (
        lambda: builder.add_location([(1, 1)]),
        lambda: builder.add_sample([1], [1]),
        lambda: builder.add_sample([], [1, 2]),
        lambda: builder.add_sample([], [1.5]),
    ):
        with pytest.raises(tracesym.UsageError):
            mistake()
