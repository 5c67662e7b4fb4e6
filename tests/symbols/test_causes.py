"""A diagnosis follows from the type of a fault, whatever its words."""

import json
import struct
from pathlib import Path

import pytest

import tracesym
from tests.support.archives import zipped
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE
from tests.support.pprof import Pprof
from tools.fuzz_targets import TARGETS
from tracesym import Answer, Candidate, Library, Reason


class Offering:
    def __init__(self, file=None, **fields):
        self.file, self.fields = file, fields

    def find(self, libraries):
        shop = [library for library in libraries if library.name == "shop"]
        return [Candidate(library, self.file, "store", **self.fields) for library in shop]


class Answering:
    def __init__(self, answer):
        self.answer = answer

    def resolve(self, request):
        return [self.answer if request.file else Answer()] * len(request.vaddrs)


def shop(symbols, symbolizer="builtin"):
    libraries = tracesym.read(SHOP_TRACE, symbols, symbolizer=symbolizer).coverage.libraries
    return next(row for row in libraries if row.library.name == "shop")


@pytest.mark.parametrize("words", ["cannot read: HTTP 503", "HTTP 503 from the build server"])
def test_a_sources_cause(words):
    row = shop(Offering(problem=words, cause=Reason.UNAVAILABLE))
    assert (row.reason, row.explanation) == (Reason.UNAVAILABLE, f"store: {words}")


@pytest.mark.parametrize("words", ["damaged: shop.dwp is missing", "shop.dwp is missing"])
@pytest.mark.parametrize(
    "typed", [{"cause": Reason.INCOMPLETE}, {"needs": [Library("a.dwp", b"")]}]
)
def test_a_symbolizers_cause(words, typed):
    row = shop(SHOP_SYMBOLS, Answering(Answer(problem=words, **typed)))
    assert (row.reason, row.fix[:21]) == (Reason.INCOMPLETE, "Pass the missing file")


def test_a_cause_that_is_not_given_follows_from_the_other_fields():
    assert shop(Offering(problem="old", build_id=b"x")).reason is Reason.OTHER_BUILD
    assert shop(SHOP_SYMBOLS, Answering(Answer(problem="bad unit"))).reason is Reason.DAMAGED
    assert "store: HTTP 503" in shop(Offering(problem="HTTP 503")).explanation


def test_a_file_of_another_format_reaches_the_symbolizer():
    class MachO:
        def resolve(self, request):
            is_ours = request.file and request.file.read_bytes().startswith(b"\xcf\xfa\xed\xfe")
            return [Answer([tracesym.Line(f"f{at:x}")] if is_ours else []) for at in request.vaddrs]

    (path := Path("shop.dylib")).write_bytes(struct.pack("<8I", 0xFEEDFACF, *[0] * 7))
    row = shop(Offering(path), MachO())
    assert (row.named_addresses, row.file, row.is_unverified) == (28, "store", True)
    assert shop(Offering(path)).reason is Reason.UNSUPPORTED


@pytest.fixture
def _bug(monkeypatch):
    monkeypatch.setattr("tracesym.objects.dwarf.LineTable", lambda *_: [][0])


@pytest.mark.usefixtures("_bug")
def test_a_bug_of_ours_is_not_called_damage(cli):
    outcome = cli("to-pprof", SHOP_TRACE, "-s", SHOP_SYMBOLS, "-o", "-")
    assert "a fault in tracesym" in outcome.err
    assert "damaged" not in outcome.err
    assert Pprof(outcome.raw).total() == 193_331
    worst = json.loads(cli("doctor", SHOP_TRACE, "-s", SHOP_SYMBOLS, "--json").out)["libraries"][0]
    assert worst["reason"] == "internal-error"


@pytest.mark.usefixtures("_bug")
def test_the_fuzzer_sees_a_bug_of_ours(tmp_path):
    with pytest.raises(IndexError):
        TARGETS["dwarf"].run(TARGETS["dwarf"].seeds(tmp_path)[0], tmp_path)


@pytest.mark.parametrize("place", ["inputs.pprof._function", "base.containers.Member"])
def test_a_bug_in_a_reader_is_not_called_damage_either(monkeypatch, place):
    tracesym.write_pprof(tracesym.read(SHOP_TRACE, SHOP_SYMBOLS).heap(), "p.gz")
    monkeypatch.setattr(f"tracesym.{place}", lambda *_: int("bug"))
    with pytest.raises(ValueError, match=r"^invalid literal"):
        tracesym.read("p.gz")


def test_a_damaged_zip_still_is():
    with pytest.raises(tracesym.InputError, match="damaged or cut-off zip"):
        tracesym.read(zipped({"trace": SHOP_TRACE.read_bytes()})[:-30])
