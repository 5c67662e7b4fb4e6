"""Parsing R8's and ProGuard's mapping.txt as a stream, so that a large map needs little memory."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from tracesym.model.renames import Method, RenamedClass, Renames, qualified

_WORD = r"(?:[^\s():\ufffd\0-]++|-(?!>))++"
_NAME = rf"{_WORD}(?: ++(?!#){_WORD})*+"  # Kotlin names may contain spaces.
_CLASS = re.compile(rf"\s*+({_NAME})\s*+->\s*+({_NAME})\s*+:\s*+(?:#.*)?$")
_MEMBER = re.compile(
    rf"\s*+(?:(\d{{1,18}}):(\d{{1,18}}):)?+{_WORD}\s++({_NAME})"
    rf"(?:(\([^()]*+\))(?::(\d{{1,18}})(?::(\d{{1,18}}))?)?)?\s*+->\s*+({_NAME})\s*+(?:#.*)?$"
)
# The metadata is JSON, except that quotes may be single or missing.
_ID = re.compile(r"""\bid["']?\s*:\s*["']?(?:com\.android\.tools\.r8\.)?(\w+)""")
_FILE_NAME = re.compile(r"""fileName["']?\s*:\s*["']([^"']*)""")
_POSITION = re.compile(r"""(\d{1,18})["']?\s*:\s*(\d{1,18})""")
_NO_FILE = "R8$$SyntheticClass"


_Fields: TypeAlias = dict[str, set[str]]
"""Original field names, by obfuscated name. Fields of different types may share one such name."""


class ParsedMap(NamedTuple):
    renames: Renames
    class_count: int
    """The number of classes in the map, including the classes that were not kept."""
    bad_lines: list[int]
    packages: set[str]
    """The Java packages of all the original classes in the map."""


def parse_map(lines: Iterable[str], is_wanted: Callable[[str], bool]) -> ParsedMap:
    """Check every line of a map, but keep only the classes whose obfuscated name is wanted."""
    renames: Renames = {}
    files: dict[str, str] = {}
    class_count, bad_lines, packages = 0, [], set()
    fields: dict[str, _Fields] = defaultdict(lambda: defaultdict(set))
    original = obfuscated = ""
    current: RenamedClass | None = None
    entries: list[Method] | None = None  # A metadata comment describes the last of these entries.
    for number, line in enumerate(lines, 1):
        if member := _MEMBER.match(line):
            entries = _add_member(current, fields[obfuscated], member) if current else None
        elif (text := line.strip()).startswith("#"):
            if "sourceFile" in text and (name := _FILE_NAME.search(text)):
                files[original] = "" if name[1] == _NO_FILE else name[1]
            elif entries:
                entries[-1] = _with_metadata(entries[-1], text)
        elif heading := _CLASS.match(line):
            (original, obfuscated), entries, class_count = heading.groups(), None, class_count + 1
            packages.add(original.rpartition(".")[0])
            is_kept = is_wanted(obfuscated)
            current = renames.setdefault(obfuscated, RenamedClass(original)) if is_kept else None
        elif text:
            bad_lines.append(number)
            entries = None
            if not line[0].isspace() and ("->" in text or text.endswith(":")):
                original, current = "", None  # Keep a bad heading's members out of the last class.
    for obfuscated, renamed in renames.items():
        _complete(renamed, fields[obfuscated], files)
    return ParsedMap(renames, class_count, bad_lines, packages)


def _add_member(owner: RenamedClass, fields: _Fields, member: re.Match[str]) -> list[Method] | None:
    first, last, name, parameters, source_first, source_last, obfuscated = member.groups()
    name = qualified(owner.original, name)
    if parameters is None:
        fields[obfuscated].add(name)
        return None
    a, b, c, d = (int(text) if text else None for text in (first, last, source_first, source_last))
    entries = owner.methods.setdefault(obfuscated, [])
    entries.append(Method(name, a, b, c, d, parameters=parameters))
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


def _complete(renamed: RenamedClass, fields: _Fields, files: dict[str, str]) -> None:
    renamed.file = files.get(renamed.original, "")
    renamed.fields = {name: " | ".join(sorted(originals)) for name, originals in fields.items()}
    for entries in renamed.methods.values():
        # R8 marks a method as synthesized only once, even if the method has several line ranges.
        synthesized = {(entry.name, entry.parameters) for entry in entries if entry.is_synthesized}
        for index, entry in enumerate(entries):
            # A method that was inlined from another class is in that class's file.
            file = files.get(entry.name.rpartition(".")[0], "")
            is_synthesized = (entry.name, entry.parameters) in synthesized
            entries[index] = entry._replace(file=file, is_synthesized=is_synthesized)
