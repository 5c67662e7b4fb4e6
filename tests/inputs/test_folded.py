"""Folded stacks as an input."""

import gzip
import json
from pathlib import Path

import pytest

import tracesym
from tests.support.data import shared

TEXT = "main;parse;read file 3\nmain;draw 1\n\nmain;parse;read file 2\n"


def totals(source, by="function"):
    return {it.name: it.total for it in tracesym.top(tracesym.read(source).profile(), by).rows}


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.rstrip().encode("utf-8-sig"),
        gzip.compress(f"\n{TEXT}".encode(), mtime=0),
        TEXT.replace(";", "; ").replace(" 1", "; 1").encode(),
    ],
)
def test_a_file_as_people_save_it(content):
    assert totals(content) == {"main": 6, "parse": 5, "read file": 5, "draw": 1}


def test_py_spys_lines_and_async_profilers_marks():
    text = b"run (a.py:3);work (b.py:7) 4\nrun (a.py:3);work (b.py:9) 1\nA.go_[j];futex_[k] 2\n"
    assert totals(text) == {"run": 5, "work": 5, "A.go": 2, "futex": 2}
    assert totals(text, "line")["work b.py:7"] == 4
    assert "futex" not in {
        it.name for it in tracesym.top(tracesym.read(text).profile(kernel=False)).rows
    }


def test_an_empty_stack_and_a_name_that_ends_like_a_setting():
    assert tracesym.read(b"# by hand\n 3\nmain;A::operator= 5\n").profile().total() == 8


def test_any_two_files_can_be_compared(cli):
    Path("old").write_text("g 1\nh 200\n")
    Path("new").write_text("g 2\nh 300\n")
    assert cli("diff", "old", "new", "--max-increase", "5%").out.startswith("FAILED")


def test_a_first_line_may_be_long():
    assert totals(b"f;" * 2000 + b"g 7\n") == {"f": 7, "g": 7}


def test_simpleperfs_folded_stacks_have_the_recordings_total(cli):
    folded, recording = (
        shared(f"public/simpleperf/perf_with_jit_symbol.{it}") for it in ("foldedstack", "data")
    )
    assert tracesym.read(folded).profile().total() == tracesym.read(recording).profile().total()
    assert json.loads(cli("top", folded, "--json").out)["unit"] == "count"


def test_our_own_output_comes_back_unchanged(cli):
    Path("in").write_bytes(b"[anonymous]+0x10;[unknown];libc.so+0x1f;main 3\nmain 1\n")
    assert cli("to-folded", "in", "-o", "-").raw == Path("in").read_bytes()
    assert cli("top", "in", "--min-coverage", "50").code == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a;b 1\n" * 200 + "a;b\n", "line 201 is not a stack"),
        ("a;b 1.5\n", "line 1 is not a stack and a whole number"),
        ("a;b 10 20\na 1 2\n", "two counts"),
        ("duration_ms: 1000\n", "a config"),
    ],
)
def test_other_text_is_refused_with_its_cause(text, cause):
    with pytest.raises(tracesym.InputError, match=cause):
        tracesym.read(text.encode())


@pytest.mark.parametrize("root", ["#main", "sshd: root", "f (<frozen importlib._bootstrap>)"])
def test_a_root_may_look_like_a_comment_or_a_setting(root):
    text = f"#perf record -g; perf script -F 99\n{root} 7\n{root};a 10\n"
    assert totals(text.encode()) == {root.partition(" (")[0]: 17, "a": 10}
