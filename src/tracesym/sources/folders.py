"""Finding symbol files on disk or in archives, in any layout and under any names."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from tracesym.base import containers, limits
from tracesym.base.cache import Cache
from tracesym.base.errors import InputError, Reason, SymbolFileError, cause_of
from tracesym.model.frames import Library, build_id_text
from tracesym.objects.build_id import breakpad_ids, is_same_build
from tracesym.sources.candidates import Candidate, Rejection, other_build
from tracesym.sources.index import Listed, copy_member, files_under, index

# The suffixes that Gradle, Unity, Flutter, Breakpad and distributions add to a library's name.
_DECORATION = re.compile(r"(\.(so|dbg|sym|debug|symbols))+$")
_SPLIT_DWARF = (".dwo", ".dwp")


class PathSource:
    """A symbol source that is a file, an archive, or a folder with everything below it."""

    def __init__(self, root: Path, cache: Cache) -> None:
        self.root = root
        self._cache = cache
        self._offered: set[Listed] = set()

    def find(self, libraries: Sequence[Library]) -> Iterable[Candidate]:
        for library in libraries:
            yield from self._by_build_id(library) if library.build_id else self._by_name(library)
        # If the named file itself is unreadable, report that as the likely cause for each library.
        for entry in self._entries:
            if entry.problem and Path(entry.path) == self.root and not entry.members:
                yield from (self._offer(library, entry) for library in libraries)

    def unused(self, libraries: Sequence[Library]) -> Iterator[Rejection]:
        """Yield each unreadable symbol file. If no file matches a library, yield the rest too."""
        for entry in self._entries:
            if entry.problem:
                yield Rejection(entry.origin, entry.problem, None, Reason(entry.cause))
        sound = [entry for entry in self._entries if not entry.problem]
        if not self._entries:
            reason = "it is no symbol file, and holds none"
            yield Rejection(str(self.root), reason, None, Reason.NO_FILE)
        elif not any(self._serves(library) for library in libraries):
            for entry in sound:
                if entry.name.endswith(_SPLIT_DWARF) or entry in self._offered:
                    continue  # Another symbol file may have needed this file.
                found = build_id_text(entry.build_id)
                reason = f"it has build id {found}" if found else "it has no build id"
                yield Rejection(entry.origin, reason, found, Reason.OTHER_BUILD)

    def forget_offers(self) -> None:
        """Make `unused` ignore the searches so far."""
        self._offered.clear()

    def files_named(self, is_wanted: Callable[[str], object]) -> list[Path]:
        """Return the loose files of any kind whose names are wanted."""
        names = filter(is_wanted, self._paths_by_name)
        return sorted(Path(path) for name in names for path in self._paths_by_name[name])

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path, _ in files_under(os.fspath(self.root)):
            paths[os.path.basename(path)].append(path)
        return paths

    def _serves(self, library: Library) -> bool:
        if not library.build_id:
            return _plain(library.name) in self._names
        return bool(self._of_build(library.build_id))

    def _of_build(self, build_id: bytes) -> list[Listed]:
        keys = sorted(breakpad_ids(build_id))
        alike = (entry for key in keys for entry in self._ids.get(key, ()))
        return [entry for entry in dict.fromkeys(alike) if is_same_build(entry.build_id, build_id)]

    def _by_build_id(self, library: Library) -> Iterator[Candidate]:
        for entry in self._of_build(library.build_id):
            yield self._offer(library, entry)
        namesakes = self._names.get(_plain(library.name), ())
        # A universal Mach-O file is listed once for each of its architectures.
        matching = {it.origin for it in namesakes if is_same_build(it.build_id, library.build_id)}
        for entry in namesakes:
            if entry.problem:
                yield self._offer(library, entry)
            elif entry.origin not in matching and not _is_apk(entry.name):
                yield other_build(library, entry.origin, entry.build_id)

    def _by_name(self, library: Library) -> Iterator[Candidate]:
        for entry in self._names.get(_plain(library.name), ()):
            yield self._offer(library, entry)

    def _offer(self, library: Library, entry: Listed) -> Candidate:
        self._offered.add(entry)
        if entry.problem:
            return Candidate(library, None, entry.origin, entry.problem, cause=Reason(entry.cause))
        if not entry.members:
            return Candidate(library, Path(entry.path))
        key = "member", str(Path(entry.path).absolute()), entry.signature, entry.members
        try:
            return Candidate(library, self._cache.file(key, partial(_extract, entry)), entry.origin)
        except InputError as error:
            return Candidate(library, None, entry.origin, str(error), cause=Reason.DAMAGED)

    @cached_property
    def _entries(self) -> list[Listed]:
        return index(self.root, self._cache)

    @cached_property
    def _ids(self) -> dict[object, list[Listed]]:
        return self._grouped(lambda entry: breakpad_ids(entry.build_id))

    @cached_property
    def _names(self) -> dict[object, list[Listed]]:
        return self._grouped(lambda entry: [_plain(entry.name)])

    def _grouped(self, keys_of: Callable[[Listed], Iterable[object]]) -> dict[object, list[Listed]]:
        groups = defaultdict(list)
        for entry in self._entries:
            for key in keys_of(entry):
                groups[key].append(entry)
        return groups


def _plain(name: str) -> str:
    """Strip suffixes such as `.so.debug`. All APKs get one name: Android renames them base.apk."""
    return ".apk" if _is_apk(name) else _DECORATION.sub("", name)


def _is_apk(name: str) -> bool:
    return name.endswith(".apk")


def _extract(entry: Listed, output: IO[bytes]) -> None:
    """Copy an archive member to a cache file. The member's name is never used as a path."""

    def is_on_the_way(names: containers.Names) -> bool:
        return names == entry.members[: len(names)]

    try:
        file = open(entry.path, "rb")  # noqa: SIM115
    except OSError as error:
        raise SymbolFileError(f"cannot read: {cause_of(error)}") from error
    with file:
        ratio = limits.SYMBOL_EXPANSION_RATIO
        for member in containers.members(file, entry.path, is_on_the_way, ratio):
            return copy_member(member, output)
    raise SymbolFileError("cannot read: it is no longer in the archive")
