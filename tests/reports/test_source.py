import json
import re
import shutil
from pathlib import Path

import pytest

import tracesym
from tests.support.binaries import address_of, recorded
from tests.support.data import SHOP, SHOP_SYMBOLS, SHOP_TRACE
from tests.support.pprof import go_pprof
from tests.support.programs import llvm, run
from tests.support.systems import link
from tests.support.wine import host_form

TEXT = "// one\nint work(int x) { return x * 7; }\n"


def listing(cli, *arguments, **options):
    outcome = cli("source", *arguments, "--json", **options)
    document = json.loads(outcome.out)
    texts = {line["line"]: line["text"] for line in document["functions"][0]["lines"]}
    return texts, [notice["code"] for notice in document["notices"]]


def made_up(file):
    builder = tracesym.ProfileBuilder([("samples", "count")])
    builder.add_sample([builder.add_location([(builder.add_function("work", str(file)), 2)])], [1])
    Path("p").write_bytes(builder.serialize())
    return "p", "work"


def write(path, text=TEXT):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode())


@pytest.fixture
def built():
    """A trace of a library whose source was at `made/lib/work.c`, and is gone."""
    write("made/lib/work.c")
    flags = "-gdwarf-5", "-shared", "-nostdlib", "-Wl,--build-id", f"--ld-path={llvm('ld.lld')}"
    run(llvm("clang"), *flags, Path("made/lib/work.c").absolute(), "-o", "l.so")
    Path("t").write_bytes(recorded("l.so", address_of("work", "l.so")))
    shutil.rmtree("made")
    return "t", "work", "-s", "l.so"


@pytest.mark.parametrize("function", ["^main$", "Worker", "Settle"])
def test_costs_and_text_equal_pprofs(cli, function):
    cli("to-pprof", SHOP_TRACE, "-s", SHOP_SYMBOLS, "-o", "p.pb.gz")
    paths = "-trim_path=/src/demo", f"-source_path={SHOP / 'src'}"
    text = go_pprof(f"-list={function}", "-unit=B", "-symbolize=none", *paths, "p.pb.gz").stdout
    rows = re.findall(r"^ +(\.|\d+)B? +(\d+)B +(\d+):(.*)$", text, re.MULTILINE)
    expected = {
        (int(n), int(own.replace(".", "0")), int(total), line) for own, total, n, line in rows
    }
    found = tracesym.source(tracesym.read(SHOP_TRACE, SHOP_SYMBOLS), function, source_dirs=SHOP)
    ours = {line for it in found.functions for line in it.lines if line.total and line.text}
    assert ours == expected != set()


def test_with_no_file_the_lines_are_still_listed(cli, built):
    assert listing(cli, *built) == ({2: None}, ["no-source"])
    assert "--source-dir" in cli("source", *built).err


@pytest.mark.parametrize("text", [TEXT, TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT])
def test_the_checksum_picks_the_file_however_it_was_checked_out(cli, built, text):
    write("src/made/lib/work.c", "// a better suffix\n// but other text\n")
    write("src/other/work.c", text)
    for _ in ("cold", "cached"):
        texts, notices = listing(cli, *built, "--source-dir", "src")
        assert (texts[2], notices) == (TEXT.splitlines()[1], [])


def test_a_changed_file_is_warned_of(cli, built):
    write("here/work.c", "// new\n" + TEXT)
    mapped = "--source-map", f"{host_form(Path('made/lib').absolute())}=here"
    texts, notices = listing(cli, *built, *mapped)
    assert (texts[2], notices) == ("// one", ["source-changed"])


def test_the_longest_suffix_wins_and_a_tie_is_not_guessed_at(cli):
    write("src/a/lib/work.c")
    write("src/b/work.c", "\nwrong\n")
    assert "x * 7" in listing(cli, *made_up("/ci/lib/work.c"), "--source-dir", "src")[0][2]
    assert listing(cli, *made_up("/ci/work.c"), "--source-dir", "src") == ({2: None}, ["no-source"])


def test_the_project_around_the_working_directory_is_searched(cli, monkeypatch):
    write("app/lib/work.c")
    write("deep/er/.keep")
    Path(".git").mkdir()
    monkeypatch.chdir("deep/er")
    assert listing(cli, *made_up("C:\\ci\\lib\\work.c"), discover=True)[1] == []
    assert listing(cli, *made_up("/ci/work.c"), discover=True)[1] == ["source-unsure"]


@pytest.mark.parametrize("name", ["secret", "link.c", "src/../secret", "src/link.txt"])
def test_a_path_from_a_trace_shows_only_source(cli, name):
    write("secret", "\npassword\n")
    write("src/.keep")
    if "link" in name:
        link(name, Path("secret").absolute())
    arguments = made_up(Path(name).absolute())
    assert listing(cli, *arguments, "--source-dir", "src", discover=True) == (
        {2: None},
        ["no-source"],
    )
