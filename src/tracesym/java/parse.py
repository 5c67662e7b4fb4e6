"""Parsing the lines that an R8 or ProGuard map has for one class."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from tracesym.model.renames import Method, RenamedClass, qualified

_WORD = r"(?:[^\s():\ufffd\0-]++|-(?!>))++"
_NAME = rf"{_WORD}(?: ++(?!#){_WORD})*+"  # Kotlin names may contain spaces.
HEADING = re.compile(rf"\s*+({_NAME})\s*+->\s*+({_NAME})\s*+:\s*+(?:#.*)?$")
_NUMBER = r"\s*+(\d{1,18})\s*+"
MEMBER = re.compile(
    rf"(?:{_NUMBER}:{_NUMBER}:)?+\s*+({_WORD})\s++({_NAME})"
    rf"(?:\s*+\(([^()]*+)\)(?:\s*+:{_NUMBER}(?::{_NUMBER})?)?)?\s*+->\s*+({_NAME})\s*+(?:#.*)?$"
)
# The metadata is JSON, except that quotes may be single or missing.
_ID = re.compile(r"""\bid["']?\s*:\s*["']?(?:com\.android\.tools\.r8\.)?(\w+)""")
_FILE_NAME = re.compile(r"""^\s*#.*fileName["']?\s*:\s*(["'])(.*?)\1""", re.MULTILINE)
_POSITION = re.compile(r"""(\d{1,18})["']?\s*:\s*(\d{1,18})""")
_THROWS = re.compile(r"throws\(L([^;]*);\)")
_REMOVED = re.compile(r"removeInnerFrames\((\d{1,9})\)")


def source_file_in(text: str) -> str:
    """Return the source file that a class's lines in an R8 map name, or an empty string."""
    return found[2] if "sourceFile" in text and (found := _FILE_NAME.search(text)) else ""


def parse_class(
    original: str, lines: Sequence[str], file_of: Callable[[str], str]
) -> tuple[RenamedClass, list[int]]:
    """Parse the lines below a class's heading. Also return the indexes of the unreadable lines.

    `file_of` gives the source file of a class, since a method may be inlined from another class.
    """
    renamed, bad_lines = RenamedClass(original, file_of(original)), []
    fields: dict[str, set[str]] = defaultdict(set)
    entries: list[Method] | None = None  # A metadata comment describes the last of these entries.
    for index, line in enumerate(lines):
        if member := MEMBER.match(line):
            name, obfuscated = qualified(original, member[4]), member[8]
            if member[5] is None:
                fields[obfuscated].add(name)
                entries = None
            else:
                entries = renamed.methods.setdefault(obfuscated, [])
                entries.append(_method(member, name, file_of(name.rpartition(".")[0])))
        elif (text := line.strip()).startswith("#"):
            if entries:
                entries[-1] = _with_metadata(entries[-1], text)
        elif text:
            bad_lines.append(index)
            entries = None
            if not line[0].isspace() and ("->" in text or text.endswith(":")):
                break  # The members below an unreadable heading belong to another class.
    renamed.fields = {name: " | ".join(sorted(originals)) for name, originals in fields.items()}
    renamed.methods = {name: _with_shared_marks(its) for name, its in renamed.methods.items()}
    return renamed, bad_lines


def _method(member: re.Match[str], name: str, file: str) -> Method:
    first, last = _in_order(member[1], member[2])
    source_first, source_last = _in_order(member[6], member[7])
    signature = member[3], *member[5].replace(",", " ").split()
    return Method(name, first, last, source_first, source_last, file, signature=signature)


def _in_order(start: str | None, end: str | None) -> tuple[int | None, int | None]:
    """Return a range of lines. Old versions of R8 wrote some ranges backwards, or ending in 0."""
    if start is None or end is None:
        return None if start is None else int(start), None
    first, last = int(start), int(end) or int(start)
    return min(first, last), max(first, last)


def _with_metadata(method: Method, comment: str) -> Method:
    match (found := _ID.search(comment)) and found[1]:
        case "synthesized":
            return method._replace(is_synthesized=True)
        case "outline":
            return method._replace(is_outline=True)
        case "outlineCallsite":
            positions = {int(a): int(b) for a, b in _POSITION.findall(comment)}
            return method._replace(outline_positions=positions)
        case "rewriteFrame" if thrown := _THROWS.search(comment):
            removal = thrown[1].replace("/", "."), sum(map(int, _REMOVED.findall(comment)))
            return method._replace(removals=(*method.removals, removal))
    return method


def _with_shared_marks(entries: list[Method]) -> list[Method]:
    """R8 marks a method as synthesized or an outline only once, even if it has several ranges."""
    synthesized = {(it.name, it.signature) for it in entries if it.is_synthesized}
    outlines = {(it.name, it.signature) for it in entries if it.is_outline}
    if not synthesized and not outlines:
        return entries
    return [
        it._replace(
            is_synthesized=(it.name, it.signature) in synthesized,
            is_outline=(it.name, it.signature) in outlines,
        )
        for it in entries
    ]
