"""Finding the files that a perf.data reader asks for, among a run's symbol sources."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tracesym.base.cache import Cache
from tracesym.base.errors import SymbolFileError
from tracesym.base.files import StrPath
from tracesym.core.ragged import Ints
from tracesym.core.unwind_rules import NoRules, Rules
from tracesym.model.frames import VDSO_PATH, Frame, Library, Mapping
from tracesym.model.recorded_files import RecordedFiles
from tracesym.objects import elf
from tracesym.objects.addresses import to_vaddrs
from tracesym.objects.elf.file import open_elf
from tracesym.objects.elf.notes import read_build_id
from tracesym.objects.formats import SymbolFile
from tracesym.objects.mapped import mapped
from tracesym.sources import vdso
from tracesym.sources.candidates import Candidate
from tracesym.sources.search import Search, Sources, gather
from tracesym.symbols import by_name

if TYPE_CHECKING:
    from tracesym.objects.elf.stubs import Stubs
    from tracesym.objects.elf.unwind_tables import UnwindTables


class LocalFiles(RecordedFiles):
    def __init__(
        self, gather_sources: Callable[[], Sources], may_discover: bool, match_by_name: bool
    ) -> None:
        super().__init__(may_discover)
        self._gather_sources, self._match_by_name = gather_sources, match_by_name
        self._files: dict[Library, list[SymbolFile]] = {}
        self._stubs: dict[Library, Stubs] = {}
        self._tables: dict[Library, UnwindTables] = {}
        self._shifts: dict[Mapping, int] = {}
        """The amount to add to each mapping's `rel_pc` to get an address in its file."""

    @cached_property
    def _sources(self) -> Sources:
        return self._gather_sources()

    def given(self, is_wanted: Callable[[str], object]) -> list[Path]:
        found = (path for source in self._sources.paths for path in source.files_named(is_wanted))
        return list({path.resolve(): path for path in found}.values())

    def build_id_of(self, file: Path) -> bytes | None:
        with suppress(SymbolFileError), mapped(file) as (stream, _):
            return read_build_id(stream)
        return None

    def running_vdso_id(self) -> bytes:
        return vdso.build_id()

    def search_for_proven(self, library: Library) -> Search:
        return Search(Sources([], [_OneFile(self.findings.proven[library])], []), [library])

    def stub_names(self, mapping: Mapping, rel_pcs: Ints) -> dict[int, str]:
        files = self._files_of(Frame(mapping, int(rel_pcs[0])))
        shift = self._shift(mapping, int(rel_pcs[0]), files)
        if shift is None:
            return {}
        if mapping.library not in self._stubs:
            from tracesym.objects.elf.stubs import Stubs

            self._stubs[mapping.library] = Stubs(files[-1].path)
        return self._stubs[mapping.library].names_at(rel_pcs + np.uint64(shift % 2**64))

    def rules_at(self, mapping: Mapping, rel_pc: int) -> Rules | NoRules:
        library = mapping.library
        if not (files := self._files_of(Frame(mapping, rel_pc))):
            is_file = not library.is_anonymous or library.path == VDSO_PATH
            return NoRules.NO_FILE if is_file else NoRules.GENERATED
        if library not in self._tables:
            from tracesym.objects.elf.unwind_tables import UnwindTables

            self._tables[library] = UnwindTables()
            for file in files:
                with suppress(SymbolFileError):
                    self._tables[library].add(file.path)
        if (shift := self._shift(mapping, rel_pc, files)) is None:
            return NoRules.NO_TABLE
        return self._tables[library].rules_at((rel_pc + shift) % 2**64)

    def _shift(self, mapping: Mapping, rel_pc: int, files: list[SymbolFile]) -> int | None:
        if mapping not in self._shifts and files:
            (vaddr,) = to_vaddrs([rel_pc], mapping, files[-1].layout)
            if vaddr is not None:
                self._shifts[mapping] = vaddr - rel_pc
        return self._shifts.get(mapping)

    def _files_of(self, frame: Frame) -> list[SymbolFile]:
        """Return the ELF files of a frame's build. The last is the one that ran, if it is found."""
        assert frame.mapping
        if (library := frame.mapping.library) not in self._files:
            files = self._files[library] = []
            for file in self._candidates(library, frame):
                if file.format is elf:
                    files.append(file)
                    if _has_code(file.path):
                        break
        return self._files[library]

    def _candidates(self, library: Library, frame: Frame) -> Iterable[SymbolFile]:
        if library in self.findings.proven:
            return self.search_for_proven(library).files(library)
        if not (library.build_id or (self._match_by_name and by_name.can_match(library))):
            return ()
        search = Search(self._sources, [library])
        if not library.build_id:
            search.narrow(library, partial(by_name.choose, frames=[frame]))
        return search.files(library)


def _has_code(path: Path) -> bool:
    with suppress(SymbolFileError), open_elf(path) as opened:
        return not opened.layout.is_debug_only
    return False


class FileOptions(NamedTuple):
    """What another process needs in order to find the same files."""

    paths: list[Path]
    discover: bool
    match_by_name: bool
    cache: bool | StrPath

    @contextmanager
    def opened(self) -> Iterator[LocalFiles]:
        with Cache.opened(self.cache) as cache:
            # A worker of a cluster may lack some of the paths.
            paths = filter(Path.exists, self.paths)
            gather_sources = partial(gather, paths, self.discover, cache)
            yield LocalFiles(gather_sources, self.discover, self.match_by_name)


class _OneFile:
    def __init__(self, path: Path) -> None:
        self._path = path

    def find(self, libraries: Sequence[Library]) -> list[Candidate]:
        return [Candidate(library, self._path) for library in libraries]
