"""Call frame information against pyelftools, and expressions against the DWARF standard."""

import pytest
from elftools.dwarf.callframe import FDE
from elftools.elf.elffile import ELFFile

from tests.support.binaries import build
from tracesym.base.errors import MalformedError
from tracesym.core.cfi import CfiSection
from tracesym.core.unwind_expressions import evaluate
from tracesym.core.unwind_rules import Where


@pytest.mark.parametrize("compiler", ["g++", "clang"])
def test_every_row_is_pyelftools(compiler):
    with open(build(compiler), "rb") as file:
        section = (elf := ELFFile(file)).get_section_by_name(".eh_frame")
        ours = CfiSection(section.data(), section["sh_addr"], True)
        fdes = [it for it in elf.get_dwarf_info().EH_CFI_entries() if isinstance(it, FDE)]
        rows = [row for fde in fdes for row in fde.get_decoded().table if not row["cfa"].expr]
    assert len(rows) > 20
    for row in rows:
        rules = ours.rules_at(row["pc"])
        assert (rules.cfa.register, rules.cfa.value) == (row["cfa"].reg, row["cfa"].offset)
        saved = {it.register: it.value - 2**64 for it in rules.saved if it.where == Where.AT_OFFSET}
        assert saved == {key: it.arg for key, it in row.items() if isinstance(key, int)}


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("77 08 80 00 3f 1a 3b 2a 33 24 22", 7 + 8),  # An x86-64 PLT, before its push.
        ("77 08 80 0b 3f 1a 3b 2a 33 24 22", 7 + 16),
        ("76 7e 06", 1004),
        ("09 f9 32 1b", 2**64 - 3),
        ("31 32 33 17 1c", 2**64 - 1),
        ("31 32 16 1c", 1),
        ("35 31 28 01 00 13", 5),
        ("34 35 14 1e 23 01", 21),
    ],
)
def test_expressions(expression, value):
    assert evaluate(bytes.fromhex(expression), [], int, lambda at: at + 1000) == value


@pytest.mark.parametrize("expression", ["", "22", "31 30 1b", "2f fd ff", "ff"])
def test_a_bad_expression_is_damage(expression):
    with pytest.raises(MalformedError):
        evaluate(bytes.fromhex(expression), [], int, int)
