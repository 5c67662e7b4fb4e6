"""The core compiled, and the same source run as it is."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tracesym
from tests.support.data import ROOT
from tests.support.processes import finish, start
from tracesym.core import is_compiled

UNCOMPILED = {"TRACESYM_UNCOMPILED": "1"}


@pytest.fixture
def _compiled():
    if not is_compiled():
        assert not os.environ.get("TRACESYM_MUST_COMPILE")
        pytest.skip("the core is not compiled")


@pytest.mark.usefixtures("_compiled")
@pytest.mark.parametrize(
    "name", ["dwarf", "framing", "hprof", "packets", "perf", "pprof", "preview", "slices"]
)
def test_both_forms_agree_on_sound_and_damaged_input(name):
    command = [sys.executable, "-m", "tests.core.outcomes", name]
    runs = [
        subprocess.Popen(
            command, cwd=ROOT, env=os.environ | extra, stdout=subprocess.PIPE, text=True
        )
        for extra in ({}, UNCOMPILED)
    ]
    compiled, plain = (run.communicate()[0].splitlines() for run in runs)
    assert [run.returncode for run in runs] == [0, 0]
    assert (compiled[0], plain[0]) == ("True", "False")
    assert compiled[1:] == plain[1:]
    assert len(set(plain)) > 8
    assert "a fault in tracesym" not in str(plain)


@pytest.mark.usefixtures("_compiled")
def test_the_version_says_which_form_runs():
    for extra, form in (({}, b"(compiled)"), (UNCOMPILED, b"(not compiled)")):
        assert form in finish(start("--version", env=os.environ | extra))[1]


@pytest.mark.parametrize("seconds", [0, 600])
def test_only_a_long_job_says_that_it_is_not_compiled(seconds):
    setup = f"import tracesym.cli.guard as guard; guard._LONG_JOB_SECONDS = {seconds}"
    trace = ROOT / "examples/shop/trace.pftrace"
    _, _, said = finish(start("top", trace, setup=setup, env=os.environ | UNCOMPILED))
    assert said.count("without a C compiler") == (seconds == 0)


@pytest.mark.usefixtures("_compiled")
def test_an_edited_source_is_never_hidden_by_its_extension():
    shutil.copytree(Path(tracesym.__file__).parent, "tracesym")
    if not Path("tracesym/core/cursor.pxd").exists():
        pytest.skip("this is no checkout")
    with open("tracesym/core/cursor.py", "a") as source:
        source.write("print('edited')\n")
    command = [sys.executable, "-c", "import tracesym.core.cursor"]
    outcome = subprocess.run(command, capture_output=True, text=True)
    assert outcome.stdout == "edited\n"
    assert "pip install -e ." in outcome.stderr
