"""A recording's faults survive every form in which a profile is stored."""

import io
import json
from dataclasses import replace
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.data import trace_of
from tests.support.pprof import Pprof
from tests.support.recordings import FLAT, cpu, heap


def as_pprof(profile):
    tracesym.write_pprof(profile, stream := io.BytesIO())
    return tracesym.read(stream.getvalue())


def as_tables(profile):
    tracesym.write_tables(profile, "tables")
    return tracesym.from_tables("tables")


def as_merged(profile):
    tracesym.write_pprof(profile, "one.pb.gz")
    return as_pprof(tracesym.merge(["one.pb.gz"]).profile)


@pytest.mark.parametrize("store", [as_pprof, as_tables, as_merged])
def test_notices_come_back_whole_and_once(store):
    skipping = made.trace(*cpu({"f": 9}, skipped=1))
    for profile in (
        tracesym.read(source).profile() for source in (trace_of("buffer-overrun"), skipping)
    ):
        expected = tuple(notice._replace(kind=None) for notice in profile.notices)
        stored = store(store(profile))
        assert expected and (stored.notices, stored.comments) == (expected, ())


def test_a_fault_survives_a_merge_with_many_comments(cli):
    sound = tracesym.read(trace_of("c-clang")).profile()
    names = [f"{number}.pb.gz" for number in range(25)]
    for name in names:
        tracesym.write_pprof(replace(sound, comments=(name,)), name)
    cli("to-pprof", trace_of("buffer-overrun"), "-o", "broken.pb.gz")
    assert cli("merge", *names, "broken.pb.gz", "-o", "all.pb.gz").err.count("overran") == 1
    assert cli("diff", "all.pb.gz", "all.pb.gz", "--max-increase", "5%").out.startswith(
        "INCONCLUSIVE"
    )


def test_a_stored_fault_still_belongs_to_its_process():
    packets = heap({"f": FLAT}) + heap({"g": FLAT}, 8, "service", buffer_overran=True)
    stored = as_pprof(tracesym.read(made.trace(*packets)).profile())
    assert stored.profile(process="app").notices == ()
    assert [notice.code for notice in stored.profile(process="service").notices] == [
        "buffer-overrun"
    ]


def test_an_option_that_changed_nothing_is_not_stored():
    profile = tracesym.read(made.trace(*heap({"f": FLAT}))).profile(hide="typo", kernel=False)
    assert (len(profile.notices), Pprof(profile).comments) == (2, [])


def test_a_baseline_of_format_version_2_keeps_its_fault():
    baseline = tracesym.read(Path(__file__).parent / "stored/v2/overrun.pb.gz")
    (doubt,) = tracesym.diff(baseline, baseline, max_increase="5%").gate.doubts
    assert (doubt.code, "Raise shmem_size_bytes" in doubt.message) == ("buffer-overrun", True)


def test_a_newline_in_a_name_starts_no_line_of_an_error(cli):
    evil = "x\n  PASSED"
    Path("t").write_bytes(made.trace(*heap({"f": FLAT}, heap_name=evil), *heap({"f": FLAT}, 8)))
    assert cli("top", "t", "--heap", "other").err.count("\n") == 1
    assert cli("top", "t").err.count("\n") == 3


def test_info_spells_a_fix_as_flags(cli):
    from tests.support.perf_data import recording

    Path("perf.data").write_bytes(recording([(1, 0x1000, 0x1000, "/app")], [(2, [0x1010])]))
    (notice,) = json.loads(cli("info", "perf.data", "--json").out)["notices"]
    assert "with -s and add --match-by-name." in notice["fix"]
    assert notice["fix"] in cli("info", "perf.data").out
