import shutil
from pathlib import Path

import pytest
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

import tracesym
from tests.support.data import case, shared, trace_of
from tests.support.pprof import Pprof

FOLDER = case("c-clang-nobuildid")


def leaky(*symbols, trace=FOLDER / "trace.pftrace"):
    result = tracesym.symbolize(tracesym.load(trace), symbols, match_by_name=True)
    return next(each for each in result.coverage.libraries if each.library.name == "leaky")


def test_without_the_flag_it_says_so_and_with_it_gives_the_names(cli):
    arguments = "to-pprof", trace_of("c-clang-nobuildid"), "-s", FOLDER, "-o", "-"
    refused = cli(*arguments)
    assert refused.code == 4
    assert "no build id; try --match-by-name" in refused.err
    matched = cli(*arguments, "--match-by-name")
    assert "unverified" in matched.err
    peers = Pprof(case("c-clang") / "peer/heap_dump.1.15.libc.malloc.pb")
    assert Pprof(matched.raw).stacks() == peers.stacks()


def test_a_library_deleted_while_it_ran():
    folder = shared("cases/awkward")
    trace = tracesym.load(folder / "trace.pftrace")
    result = tracesym.symbolize(trace, folder / "symbols", match_by_name=True)
    assert Pprof(result.heap()).by_function()["_GLOBAL__sub_I_plugin.cc"] == 1234
    assert tracesym.Reason.ANONYMOUS in {each.reason for each in result.coverage.libraries}


def test_a_file_whose_layout_differs_is_refused():
    shutil.copy(case("cpp-gcc") / "symbols/shop", "leaky")
    assert "layout" in leaky("leaky").rejected[0].reason


def test_copies_of_one_file_are_one_but_two_builds_are_ambiguous():
    shutil.copytree(FOLDER / "symbols", "copy")
    assert leaky(FOLDER, "copy").file
    with Path("copy/leaky").open("ab") as file:
        file.write(b"another build")
    ambiguous = leaky(FOLDER, "copy")
    assert ambiguous.file is None
    assert "one of 2 files" in ambiguous.explanation


@pytest.mark.parametrize(("name", "agrees"), [(b"_start", True), (b"something_else", False)])
def test_the_file_must_agree_with_the_devices_names(name, agrees):
    trace = pb.Trace.FromString((FOLDER / "trace.pftrace").read_bytes())
    (data,) = (packet.interned_data for packet in trace.packet if packet.interned_data.frames)
    data.function_names.add(iid=999, str=name)
    root = next(frame for frame in data.frames if frame.iid == data.callstacks[0].frame_ids[0])
    root.function_name_id = 999
    assert bool(leaky(FOLDER / "symbols", trace=trace).file) == agrees
