"""An index of the symbol files under a folder, which is cached between runs."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, TypeAlias

from tracesym.base import containers, limits, magics
from tracesym.base.cache import Cache, code_version, signature_of
from tracesym.base.containers import Member, Names
from tracesym.base.errors import (
    InputError,
    MalformedError,
    OutputError,
    Reason,
    SymbolFileError,
    cause_of,
)
from tracesym.base.files import temporary_copy
from tracesym.objects.formats import format_of

Signature: TypeAlias = tuple[int, ...]
_Content: TypeAlias = tuple[Names, bytes, str, str]
"""A symbol file's cached entry: its path inside archives, build id, problem text and Reason."""

_NOTHING_KNOWN: tuple[dict[str, Signature], dict[str, list[_Content]]] = {}, {}
_HEAD_BYTES = 2048
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_ENOUGH_FOR_A_BUILD_ID = 1 << 16
# Members with these endings are skipped: an APK or a jar has thousands, and opening each is slow.
_NEVER_SYMBOLS = (".class", ".dex", ".flat", ".java", ".kt", ".png", ".webp", ".xml")
_UNREAD = {
    b"7z\xbc\xaf\x27\x1c": "a 7z archive; unpack it first",
    b"Rar!\x1a\x07": "a RAR archive; unpack it first",
    b"\xed\xab\xee\xdb": "an RPM package; unpack it first",
    b"\x04\x22\x4d\x18": "compressed with LZ4; unpack it first",
    magics.PDB: "a PDB file; convert it with dump_syms",
}


class Listed(NamedTuple):
    """A symbol file or an APK, on disk or inside an archive."""

    path: str
    signature: Signature
    members: Names
    build_id: bytes
    problem: str
    cause: str
    """The kind of problem, as a Reason's string value, because the cache cannot store an enum."""

    @property
    def origin(self) -> str:
        return "!".join((self.path, *self.members))

    @property
    def name(self) -> str:
        return self.members[-1].rpartition("/")[2] if self.members else os.path.basename(self.path)


def index(root: Path, cache: Cache) -> list[Listed]:
    """List the symbol files under `root`. Only files that are new or have changed are read."""
    key = "index", code_version(), os.fspath(root), os.path.abspath(root)
    # Most files are not symbol files, and the index keeps only their signatures.
    old_signatures, old_contents = cache.load(key) or _NOTHING_KNOWN
    signatures: dict[str, Signature] = {}
    contents: dict[str, list[_Content]] = {}
    for path, signature in files_under(os.fspath(root)):
        signatures[path] = signature
        is_unchanged = old_signatures.get(path) == signature
        if found := old_contents.get(path) if is_unchanged else _identify(path):
            contents[path] = found
            # The problem may be temporary, like a full disk, so read the file again next time.
            if any(problem for _, _, problem, _ in found):
                signatures[path] += (0,)
    if signatures != old_signatures:
        cache.store(key, (signatures, contents))
    listed = sorted(contents.items())
    return [Listed(path, signatures[path], *part) for path, parts in listed for part in parts]


def copy_member(member: Member, output: IO[bytes], start: bytes = b"") -> None:
    """Copy an archive member to `output`. `start` holds the bytes already read from the member."""
    size = output.write(start)
    while piece := member.stream.read(1 << 20):
        check_size(size := size + len(piece))
        output.write(piece)
    if member.stream.fault:
        raise SymbolFileError(f"damaged: {member.stream.fault}")


def check_size(size: int) -> None:
    if size > limits.SYMBOL_FILE_BYTES:
        problem = f"larger than the limit of {limits.SYMBOL_FILE_BYTES >> 30} GiB"
        raise SymbolFileError(problem, cause=Reason.UNSUPPORTED)


def files_under(root: str) -> list[tuple[str, Signature]]:
    """List the files under `root`. Symlinks are followed, but no folder is entered twice."""
    if os.path.isfile(root):
        return [(root, signature_of(os.stat(root)))]
    files, folders, seen = [], [root], set()
    while folders:
        folder = folders.pop()
        try:
            status = os.stat(folder)
            if (identity := (status.st_dev, status.st_ino or folder)) in seen:
                continue
            seen.add(identity)
            children = list(os.scandir(folder))
        except OSError:
            continue
        for child in children:
            try:
                if child.is_file():
                    files.append((child.path, signature_of(child.stat())))
                elif child.is_dir():
                    folders.append(child.path)
            except OSError:
                continue
    return files


def _identify(path: str) -> list[_Content]:
    try:
        descriptor = os.open(path, _OPEN_FLAGS)  # Most files need only one unbuffered read.
        try:
            head = os.read(descriptor, _HEAD_BYTES)

            def whole() -> IO[bytes]:
                return open(descriptor, "rb", 4096, closefd=False)

            if containers.kind_of(head):
                with whole() as file:
                    return list(_members(path, file))
            return _symbol_file((), head, whole) or _unread((), head)
        finally:
            os.close(descriptor)
    except OSError as error:
        return [((), b"", f"cannot read: {cause_of(error)}", Reason.DAMAGED.value)]


def _members(path: str, file: IO[bytes]) -> Iterator[_Content]:
    if path.endswith(".apk"):
        yield (), b"", "", ""
    file.seek(0)
    try:
        for member in containers.members(file, path, lambda n: not n[-1].endswith(_NEVER_SYMBOLS)):
            yield from _unread(member.names, member.head)
            if format_of(member.head):
                start = member.stream.read(_ENOUGH_FOR_A_BUILD_ID)
                # A compressed file has no member name, but needs one in order to be extracted.
                names = member.names or (Path(path).stem,)
                yield from _symbol_file(
                    names, start, partial(temporary_copy, partial(copy_member, member, start=start))
                )
    except containers.UnreadError as error:
        yield (), b"", f"not read: {error.detail}", Reason.UNSUPPORTED.value
    except InputError as error:
        yield (), b"", f"damaged: {error.detail}", Reason.DAMAGED.value
    except OutputError as error:
        yield (), b"", f"not read: {error}", Reason.UNAVAILABLE.value


def _unread(names: Names, head: bytes) -> list[_Content]:
    if not head.startswith(tuple(_UNREAD)):
        return []
    what = next(what for magic, what in _UNREAD.items() if head.startswith(magic))
    return [(names, b"", f"not read: it is {what}", Reason.UNSUPPORTED.value)]


def _symbol_file(
    names: Names, start: bytes, whole: Callable[[], AbstractContextManager[IO[bytes]]]
) -> list[_Content]:
    """Read a symbol file's build ids from its first bytes, `start`, or else from the whole file."""
    if (symbol_format := format_of(start)) is None:
        return []
    with suppress(MalformedError):
        if all(build_ids := symbol_format.build_ids(io.BytesIO(start))):
            return [(names, build_id, "", "") for build_id in build_ids]
    try:
        with whole() as file:
            file.seek(0)
            return [(names, build_id, "", "") for build_id in symbol_format.build_ids(file)]
    except MalformedError as error:
        return [(names, b"", f"damaged: {error}", Reason.DAMAGED.value)]
