"""Finding the text of source files. Their paths come from a trace, and so are not trusted."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from tracesym.base import limits
from tracesym.base.cache import Cache
from tracesym.base.errors import InputError, SymbolFileError
from tracesym.base.files import StrPath
from tracesym.model.lookups import SourceRecord

_PLAINLY_SOURCE = re.compile(
    r"(?i).*\.(c|cc|cpp|cxx|c\+\+|cu|h|hh|hpp|hxx|inc|inl|ipp|tcc|m|mm|s|asm|rs|go|zig|swift|java|kt"
    r"|cs|dart|d|f|f90)|.*/include/c\+\+/[\w./+-]+",
    re.DOTALL,
)
_PROJECT_MARKS = (".git", ".repo", "settings.gradle", "settings.gradle.kts")
_MOST_FOLDERS = 50_000


class Found(NamedTuple):
    content: bytes | None
    origin: str = ""
    """The path or the server where the source file was found."""
    doubt: str = ""
    """Why the source file is missing, or why it may differ from the text that was compiled."""
    is_changed: bool = False


class SourceFiles:
    def __init__(self, folders: Iterable[StrPath], discover: bool, servers: Iterable[str]) -> None:
        self._given = [_Tree(Path(folder), is_given=True) for folder in folders]
        for tree in self._given:
            if not tree.root.is_dir():
                raise InputError(f"{tree.root}: no such folder to take source files from")
        self._project = [_Tree(_project_root(), is_given=False)] if discover else []
        self._servers = list(servers)

    def find(self, path: str, record: SourceRecord, build_id: str) -> Found:
        """Return the first source file with the recorded checksum, or else the first one found."""
        offers = []
        for offer in self._offers(path, record, build_id):
            content = offer.content
            if content is not None and (
                _has_md5(content, record.md5) if record.md5 else not offer.doubt
            ):
                return offer._replace(doubt="")
            offers.append(offer._replace(is_changed=bool(record.md5 and offer.content is not None)))
        return max(offers, key=lambda offer: offer.content is not None, default=Found(None))

    def _offers(self, path: str, record: SourceRecord, build_id: str) -> Iterator[Found]:
        for tree in self._given:
            yield from tree.offers(path, is_checked=bool(record.md5))
        # On Windows, a path that starts with two slashes names another machine.
        if "\0" not in path and not path.startswith(("//", "\\\\")) and _is_source(Path(path)):
            yield from _read(Path(path))
        for tree in self._project:
            yield from tree.offers(path, is_checked=bool(record.md5))
        if self._servers and build_id:
            from tracesym.sources.debuginfod import servers_in

            for server in servers_in(self._servers, Cache(None)):
                try:
                    if (content := server.source(build_id, record.path)) is not None:
                        yield Found(content, f"{record.path} (from debuginfod)")
                except SymbolFileError as error:
                    yield Found(None, doubt=str(error))


class _Tree:
    """A folder of source files. Unless the user named it, files need a source code extension."""

    def __init__(self, root: Path, is_given: bool) -> None:
        self.root = root
        self._is_given = is_given

    def offers(self, path: str, is_checked: bool) -> Iterator[Found]:
        """Yield the files with the longest path suffix shared with `path`. Ties need a checksum."""
        parts = re.split(r"[/\\]", path)[::-1]
        files = [file for file in self._by_name.get(parts[0], ()) if self._may_show(file)]
        lengths = {file: _common_length(parts, file.absolute().parts[::-1]) for file in files}
        longest = max(lengths.values(), default=0)
        best = [file for file in files if lengths[file] == longest]
        if len(best) > 1 and not is_checked:
            yield Found(None, doubt=f"{best[0]} and {best[1]} fit equally well")
            return
        is_doubtful = not self._is_given and longest == 1 < len(parts)
        if is_checked:
            best = sorted(files, key=lambda file: -lengths[file])
        for file in best:
            yield from _read(file, "only its name matches" if is_doubtful else "")

    def _may_show(self, file: Path) -> bool:
        return _is_source(file) or (self._is_given and _real(file).is_relative_to(_real(self.root)))

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for folder, children, names in islice(os.walk(self.root), _MOST_FOLDERS):
            children[:] = sorted(it for it in children if it[0] != "." and it != "node_modules")
            for name in names:
                files[name].append(Path(folder, name))
        return files


def _common_length(ours: Iterable[str], theirs: Iterable[str]) -> int:
    return len(list(takewhile(bool, map(str.__eq__, ours, theirs))))


def _project_root() -> Path:
    around = (folder for folder in (Path.cwd(), *Path.cwd().parents) if folder != Path.home())
    marked = (
        folder for folder in around if any(os.path.exists(folder / mark) for mark in _PROJECT_MARKS)
    )
    return Path(os.path.relpath(next(marked, Path.cwd())))


def _real(file: Path) -> Path:
    return Path(os.path.realpath(file))


def _is_source(file: Path) -> bool:
    """Return whether a path looks like source code. A symlink is judged by its target."""
    return bool(_PLAINLY_SOURCE.fullmatch(_real(file).as_posix()))


def _read(file: Path, doubt: str = "") -> Iterator[Found]:
    with suppress(OSError):
        if not file.is_file():
            return
        if file.stat().st_size > limits.SOURCE_FILE_BYTES:
            limit = limits.SOURCE_FILE_BYTES >> 20
            yield Found(None, doubt=f"{file} is past the limit of {limit} MiB")
        elif b"\0" in (content := file.read_bytes()):
            yield Found(None, doubt=f"{file} is not UTF-8 text")
        else:
            yield Found(content, str(file), doubt)


def _has_md5(content: bytes, md5: bytes) -> bool:
    """Return whether `content` has this MD5, allowing for other newlines or a byte order mark."""
    unix = content.replace(b"\r\n", b"\n")
    forms = content, unix, unix.replace(b"\n", b"\r\n"), unix.removeprefix(b"\xef\xbb\xbf")
    return any(hashlib.md5(form, usedforsecurity=False).digest() == md5 for form in forms)
