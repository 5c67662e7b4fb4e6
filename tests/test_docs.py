"""Every command and Python example in the docs runs, and prints what the docs show."""

import inspect
import os
import re
import shlex
import shutil
import socket
from pathlib import Path

import pytest

import tracesym
from tests.support.archives import contents, zipped
from tests.support.data import ROOT, SHOP_SYMBOLS, SHOP_TRACE, case, trace_of
from tests.support.java import MAP, java_trace
from tracesym.base import limits
from tracesym.cli import main
from tracesym.inputs import formats as input_formats
from tracesym.objects import formats as symbol_formats

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = [
    pytest.param(language, code, id=f"{page.name}-{number}")
    for page in PAGES
    for number, (language, code) in enumerate(
        re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    )
    if language in ("sh", "console", "python")
]


def page(name):
    return (ROOT / f"docs/{name}.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def _files_that_the_docs_name(_own_folder_and_environment, monkeypatch):
    shutil.copytree(ROOT / "examples", "examples")
    for name, folder in {"old": "c-gcc", "new": "c-clang", "cpu": "cpu"}.items():
        shutil.copyfile(trace_of(folder), f"{name}.pftrace")
        shutil.copytree(case(folder) / "symbols", f"{name}-symbols")
    shutil.copyfile(SHOP_TRACE, "trace.pftrace")
    for folder in ("build/symbols", "out/target/product/panther/symbols"):
        shutil.copytree(SHOP_SYMBOLS, folder)
    for name in (
        "app-release.aab",
        "native-debug-symbols.zip",
        "aosp_panther-symbols.zip",
        "game-1.0-v1.symbols.zip",
    ):
        Path(name).write_bytes(zipped(contents(SHOP_SYMBOLS, "arm64-v8a/{}.dbg")))
    Path("java.pftrace").write_bytes(java_trace("a.b.c"))
    Path("mapping.txt").write_text(MAP)
    with socket.socket() as deaf:  # Bound but not listening, so it refuses at once.
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        yield


@pytest.mark.parametrize(("language", "code"), BLOCKS)
def test_example(language, code, cli, monkeypatch):
    if language == "python":
        for table in (input_formats, symbol_formats):  # An example may add a row.
            monkeypatch.setattr(table, "FORMATS", list(table.FORMATS))
        exec(code, {"__name__": "example"})
        return
    lines = code.splitlines()
    commands, shown = (
        ([lines[0].removeprefix("$ ")], lines[1:]) if language == "console" else (lines, [])
    )
    for command in commands:
        words = shlex.split(
            command.replace("tracesym-traceconv", "tracesym traceconv"), comments=True
        )
        while "=" in words[0]:
            monkeypatch.setenv(*words.pop(0).split("=", 1))
        assert words[0] == "tracesym"
        outcome = cli(*words[1:], discover=True)
        assert outcome.code == ("FAILED" in code or "INCONCLUSIVE" in code), outcome.err
        printed = iter(outcome.out.replace(os.sep, "/").splitlines())
        assert [line for line in shown if line.strip() != "..." and line not in printed] == []


def test_the_readmes_first_command_and_its_test_command(cli):
    first, tests = re.findall(r"```bash\n(.*)\n", (ROOT / "README.md").read_text("utf-8"))
    assert cli(*shlex.split(first.partition("bin/tracesym ")[2])).code == 0
    assert tests in (ROOT / ".ci/run").read_text("utf-8")


def flags_by_command():
    (commands,) = main.build_parser()._subparsers._group_actions
    return {
        name: {flag for action in parser._actions for flag in action.option_strings}
        for name, parser in commands.choices.items()
    }


def test_the_api_page_and_the_code_have_the_same_names():
    api = page("api")
    assert [name for name in tracesym.__all__ if not re.search(rf"[`.]{name}\b", api)] == []
    calls = re.findall(r"^\| `(\w+)\(([^)]*)\)` \|", api.partition("| `Symbolized` |")[0], re.M)
    calls += re.findall(r"^\| `(\w+)\(([^)]*)\)` \|", api.partition("## Reports")[2], re.M)
    for name, arguments in calls:
        shown = {re.sub(r"=.*", "", word) for word in arguments.split(", ") if word[0] != "*"}
        assert shown <= inspect.signature(getattr(tracesym, name)).parameters.keys(), name
    assert len(calls) > 10


def test_the_commands_page_and_the_code_have_the_same_flags():
    text, flags = page("commands"), flags_by_command()
    documented = set(re.findall(r"`(--[a-z-]+|-[a-z])[` ]", text))
    assert set().union(*flags.values()) ^ documented <= {"-h", "--help", "--output"}
    for name, own in re.findall(r"^\| `([a-z-]+) [A-Z\[].*? \| .*? \| (.*) \|$", text, re.M):
        assert set(re.findall(r"`(--?[a-z][a-z-]*)", own)) <= flags[name], name


ROWS_OF_LIMITS = {
    "PACKET_BYTES": "A trace packet",
    "EXPANSION_RATIO": "Expansion of one input",
    "EXPANSION_SLACK_BYTES": "Expansion of one input",
    "SYMBOL_EXPANSION_RATIO": "Expansion of one input",
    "PERF_EXPANSION_RATIO": "Expansion of the records",
    "JIT_OVERLAPS": "Pairs of a sampled",
    "PERF_EVENTS": "The events of",
    "STACK_FRAMES": "A callstack",
    "PPROF_BYTES": "A pprof file",
    "NESTING": "Archives and compression inside",
    "HEAP_GRAPH_DEPTH": "A path in a Java heap",
    "CLASS_DEPTH": "A Java class's ancestors",
    "CLASS_FIELDS": "The fields of all the classes",
    "SECTION_BYTES": "A decompressed debug section",
    "MINI_DEBUG_INFO_BYTES": "MiniDebugInfo",
    "SYMBOL_FILE_BYTES": "A symbol file that is",
    "SOURCE_FILE_BYTES": "A source file",
    "CACHE_BYTES": "The cache",
    "CACHE_RECORD_BYTES": "A parsed trace",
    "INLINE_DEPTH": "Inlined calls",
    "NAME_BYTES": "A demangled name",
    "TOTAL_COUNT": "All the sizes and counts",
}


@pytest.mark.parametrize("name", [name for name in vars(limits) if name.isupper()])
def test_every_limit_is_stated_in_its_own_row(name):
    value = getattr(limits, name)
    spellings = [f"{value:,}"]
    if name.endswith("BYTES"):
        units = {"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
        spellings = [f"{value / size:g} {unit}" for unit, size in units.items()]
    (cell,) = re.findall(rf"^\| {ROWS_OF_LIMITS[name]}[^|]*\| ([^|]*)\|", page("limits"), re.M)
    assert any(re.search(rf"(?<![\d,]){spelling}(?![\d,]\d)", cell) for spelling in spellings)


def test_links_lead_somewhere():
    for page in PAGES:
        targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
        assert [each for each in targets if not (page.parent / each).exists()] == []
