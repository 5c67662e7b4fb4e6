"""The running kernel's vDSO, which is in every process's memory and in no file."""

import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from tracesym.base.cache import Cache
from tracesym.base.errors import MalformedError
from tracesym.model.frames import VDSO_PATH, Library
from tracesym.objects.elf.notes import read_build_id
from tracesym.sources.candidates import Candidate


class RunningVdso:
    """A symbol source that copies this process's vDSO to a file."""

    def __init__(self, files: Cache) -> None:
        self._cache = files

    def find(self, libraries: Sequence[Library]) -> Iterable[Candidate]:
        for library in libraries:
            if library.path == VDSO_PATH and library.build_id and library.build_id == build_id():
                key = "vdso", library.build_id
                path = self._cache.file(key, lambda output: output.writelines([_image()]))
                yield Candidate(library, path, "this machine's vDSO")


def build_id() -> bytes:
    with suppress(MalformedError):
        return read_build_id(io.BytesIO(_image()))
    return b""


@cache
def _image() -> bytes:
    with suppress(OSError), open("/proc/self/mem", "rb", buffering=0) as memory:
        for line in Path("/proc/self/maps").read_bytes().splitlines():
            if line.endswith(VDSO_PATH.encode()):
                start, end = (int(bound, 16) for bound in line.split()[0].split(b"-"))
                memory.seek(start)
                return memory.read(end - start)
    return b""
