"""Symbol files on disk, in any layout and under any names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tracesym.errors import InputError
from tracesym.formats.build_id import read_build_id
from tracesym.locate.source import Candidate, other_build
from tracesym.model.frames import Library


class PathSource:
    """A file, or a folder and everything below it."""

    def __init__(self, root: Path) -> None:
        if not os.path.exists(root):
            raise InputError(f"{root}: no such file or folder to take symbols from")
        self._root = root

    def find(self, libraries: Sequence[Library]) -> Iterable[Candidate]:
        for path in _files(self._root):
            try:
                with path.open("rb") as file:
                    build_id = read_build_id(file)
            except OSError:
                continue
            for library in libraries:
                if build_id == library.build_id:
                    yield Candidate(library, path)
                elif build_id is not None and path.name == library.name:
                    yield other_build(library, str(path), build_id)


def _files(root: Path) -> Iterator[Path]:
    yield from sorted(path for path in (root, *root.rglob("*")) if path.is_file())
