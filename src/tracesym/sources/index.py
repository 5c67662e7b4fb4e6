"""What each file under a folder is, remembered from one run to the next."""

import io
import os
import tempfile
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import IO, NamedTuple, TypeAlias

from tracesym.base import containers, limits
from tracesym.base.cache import Cache
from tracesym.base.containers import Member, Names
from tracesym.base.errors import InputError, SymbolFileError, cause_of
from tracesym.objects.breakpad import read_module_id
from tracesym.objects.build_id import ELF_MAGIC, read_build_id

Signature: TypeAlias = tuple[int, int, int]
_Content: TypeAlias = tuple[Names, bytes, str]
"""A file's or a member's names within its archives, its build id, and what is wrong with it."""

_signature_of = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns")
_NOTHING_KNOWN: tuple[dict[str, Signature], dict[str, list[_Content]]] = {}, {}
_HEAD_BYTES = 2048
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_FIRST_BYTES_OF_INTEREST = frozenset(b"\x7fMP\x1f\x28\xef")
_ENOUGH_FOR_A_BUILD_ID = 1 << 16
# An APK or a jar has thousands of these, and opening a member is slow.
_NEVER_SYMBOLS = (".class", ".dex", ".flat", ".java", ".kt", ".png", ".webp", ".xml")


class Entry(NamedTuple):
    """A symbol file or an APK, on disk or inside an archive."""

    path: str
    signature: Signature
    members: Names
    build_id: bytes
    problem: str

    @property
    def origin(self) -> str:
        return "!".join((self.path, *self.members))

    @property
    def name(self) -> str:
        return self.members[-1].rpartition("/")[2] if self.members else os.path.basename(self.path)


def index(root: Path, cache: Cache) -> list[Entry]:
    """A file is read only if it is new or has changed."""
    key = "index", 2, os.fspath(root), os.path.abspath(root)
    # Most files are of no interest, and for them only a signature is kept.
    old_signatures, old_contents = cache.load(key) or _NOTHING_KNOWN
    signatures: dict[str, Signature] = {}
    contents: dict[str, list[_Content]] = {}
    for path, signature in _files(os.fspath(root)):
        signatures[path] = signature
        if (
            found := old_contents.get(path)
            if old_signatures.get(path) == signature
            else _identify(path)
        ):
            contents[path] = found
    if signatures != old_signatures:
        cache.store(key, (signatures, contents))
    return [
        Entry(path, signatures[path], *each) for path in sorted(contents) for each in contents[path]
    ]


def copy_member(member: Member, output: IO[bytes], start: bytes = b"") -> None:
    """`start` is what has been read of it already."""
    size = output.write(start)
    while piece := member.stream.read(1 << 20):
        if (size := size + len(piece)) > limits.SYMBOL_FILE_BYTES:
            raise SymbolFileError(f"larger than the limit of {limits.SYMBOL_FILE_BYTES >> 30} GiB")
        output.write(piece)
    if member.stream.fault:
        raise SymbolFileError(f"damaged: {member.stream.fault}")


def _files(root: str) -> list[tuple[str, Signature]]:
    """Links are followed, but no folder is entered twice."""
    if os.path.isfile(root):
        return [(root, _signature_of(os.stat(root)))]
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
                    files.append((child.path, _signature_of(child.stat())))
                elif child.is_dir():
                    folders.append(child.path)
            except OSError:
                continue
    return files


def _identify(path: str) -> list[_Content]:
    try:
        descriptor = os.open(path, _OPEN_FLAGS)  # Most files need no more than this.
        try:
            head = os.read(descriptor, _HEAD_BYTES)
            if not head or (head[0] not in _FIRST_BYTES_OF_INTEREST and head[257:258] != b"u"):
                return []
            if head.startswith(ELF_MAGIC) and (build_id := read_build_id(io.BytesIO(head))):
                return [((), build_id, "")]
            with open(descriptor, "rb", 4096, closefd=False) as file:
                return list(_contents(path, file, head))
        finally:
            os.close(descriptor)
    except OSError as error:
        return [((), b"", f"cannot read: {cause_of(error)}")]


def _contents(path: str, file: IO[bytes], head: bytes) -> Iterator[_Content]:
    if not containers.kind_of(head):
        yield from _symbol_file((), head, read_build_id(file))
        return
    if path.endswith(".apk"):
        yield (), b"", ""
    file.seek(0)
    try:
        for member in containers.members(file, path, lambda n: not n[-1].endswith(_NEVER_SYMBOLS)):
            # A file that is merely compressed has no name inside, but must be extracted too.
            names = member.names or (Path(path).stem,)
            yield from _symbol_file(names, member.head, _build_id_of(member))
    except InputError as error:
        yield (), b"", f"damaged: {str(error).removeprefix(f'{path}: ')}"


def _symbol_file(names: Names, head: bytes, build_id: bytes | None) -> Iterator[_Content]:
    if build_id is not None or (build_id := read_module_id(head)):
        yield names, build_id, ""
    elif head.startswith(ELF_MAGIC):
        yield names, b"", "damaged: not a whole little-endian ELF file"


def _build_id_of(member: Member) -> bytes | None:
    if not member.head.startswith(ELF_MAGIC):
        return None
    start = member.stream.read(_ENOUGH_FOR_A_BUILD_ID)
    if build_id := read_build_id(io.BytesIO(start)):
        return build_id
    with tempfile.TemporaryFile() as whole:  # The section headers are at the end.
        copy_member(member, whole, start)
        return read_build_id(whole)
