"""R8's and ProGuard's mapping.txt, read as a stream so that its size does not matter."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tracesym.model.renames import Method, RenamedClass, Renames, qualified

_NAME = r"[^\s():\ufffd\0]+"
_CLASS = re.compile(rf"\s*({_NAME})\s*->\s*({_NAME})\s*:\s*(?:#.*)?$")
_MEMBER = re.compile(
    rf"\s*+(?:(\d{{1,18}}):(\d{{1,18}}):)?+{_NAME}+\s++({_NAME}+)"
    rf"(?:(\([^()]*+\))(?::(\d{{1,18}})(?::(\d{{1,18}}))?)?)?\s*+->\s*+({_NAME}+)\s*+(?:#.*)?$"
)
# The metadata is JSON, except that quotes may be single or missing.
_ID = re.compile(r"""\bid["']?\s*:\s*["']?(?:com\.android\.tools\.r8\.)?(\w+)""")
_FILE_NAME = re.compile(r"""fileName["']?\s*:\s*["']([^"']*)""")
_POSITION = re.compile(r"""(\d{1,18})["']?\s*:\s*(\d{1,18})""")
_NO_FILE = "R8$$SyntheticClass"


class ParsedMap(NamedTuple):
    renames: Renames
    class_count: int
    """All that it lists, wanted or not."""
    bad_lines: list[int]
    packages: set[str]
    """The Java packages of all its original classes."""


def parse_map(lines: Iterable[str], is_wanted: Callable[[str], bool]) -> ParsedMap:
    """Every line is checked, but only the wanted classes, by obfuscated name, are kept."""
    renames: Renames = {}
    files: dict[str, str] = {}
    class_count, bad_lines, packages = 0, [], set()
    original = ""
    current: RenamedClass | None = None
    entries: list[Method] | None = None  # Metadata describes the last of these.
    for number, line in enumerate(lines, 1):
        if member := _MEMBER.match(line):
            entries = _add_member(current, member) if current else None
        elif (text := line.strip()).startswith("#"):
            if "sourceFile" in text and (name := _FILE_NAME.search(text)):
                files[original] = "" if name[1] == _NO_FILE else name[1]
            elif entries:
                entries[-1] = _with_metadata(entries[-1], text)
        elif heading := _CLASS.match(line):
            original, entries, class_count = heading[1], None, class_count + 1
            packages.add(original.rpartition(".")[0])
            is_kept = is_wanted(heading[2])
            current = renames.setdefault(heading[2], RenamedClass(original)) if is_kept else None
        elif text:
            bad_lines.append(number)
            entries = None
            if not line[0].isspace() and ("->" in text or text.endswith(":")):
                original, current = "", None  # Its members must not go to the class before.
    _add_files(renames, files)
    return ParsedMap(renames, class_count, bad_lines, packages)


def _add_member(owner: RenamedClass, member: re.Match[str]) -> list[Method] | None:
    first, last, name, parameters, source_first, source_last, obfuscated = member.groups()
    name = qualified(owner.original, name)
    if parameters is None:
        names = {name, *owner.fields.get(obfuscated, name).split(" | ")}
        owner.fields[obfuscated] = " | ".join(sorted(names))
        return None
    a, b, c, d = (int(text) if text else None for text in (first, last, source_first, source_last))
    entries = owner.methods.setdefault(obfuscated, [])
    entries.append(Method(name, a, b, c, d))
    return entries


def _with_metadata(method: Method, comment: str) -> Method:
    match (found := _ID.search(comment)) and found[1]:
        case "synthesized":
            return method._replace(is_synthesized=True)
        case "outline":
            return method._replace(is_outline=True)
        case "outlineCallsite":
            positions = {int(a): int(b) for a, b in _POSITION.findall(comment)}
            return method._replace(outline_positions=positions)
    return method


def _add_files(renames: Renames, files: dict[str, str]) -> None:
    """A method that was inlined from another class is in that class's file."""
    for renamed in renames.values():
        renamed.file = files.get(renamed.original, "")
        for entries in renamed.methods.values():
            for index, entry in enumerate(entries):
                entries[index] = entry._replace(file=files.get(entry.name.rpartition(".")[0], ""))
