"""The other files that may hold a program's DWARF: `.dwo`, `.dwp` and dwz's alternate file."""

import os
import struct
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from tracesym.base.errors import MalformedError, SymbolFileError
from tracesym.core.cursor import Cursor
from tracesym.core.dwarf.units import Unit, Units
from tracesym.core.sections import Section
from tracesym.model.frames import Library
from tracesym.objects.dwarf import MissingCompanionError
from tracesym.objects.elf.file import Elf, open_elf

# The sections that a `.dwp` index divides among its units, by index version and section id.
_PACKAGE_COLUMNS = {
    2: {1: "info", 3: "abbrev", 6: "str_offsets"},
    5: {1: "info", 3: "abbrev", 6: "str_offsets", 8: "rnglists"},
}


class Companions:
    """Finds `.dwo`, `.dwp` and dwz files at their recorded paths or in `offered`, by their ids."""

    def __init__(
        self, elf: Elf, path: Path, name: str, offered: Sequence[Path], open_files: ExitStack
    ) -> None:
        self._elf = elf
        self._path = path
        self._name = name
        self._offered = offered
        self._open_files = open_files

    def alternate(self) -> Units:
        """Return the DWARF units of the shared debug file that the dwz tool split off."""
        if (link := _alternate_link(self._elf)) is None:
            raise MalformedError("it refers to an alternate debug file, which it does not name")
        if self._alternate is None:
            raise MissingCompanionError("alternate debug file", link)
        return self._alternate

    def split_unit(self, skeleton: Unit, open_files: ExitStack) -> Unit:
        """Return the split DWARF unit for a skeleton unit. `open_files` keeps its `.dwo` open."""
        # Two builds of one source may share an id, so the library's own files are tried first.
        own_names = f"{self._name}.dwp", f"{self._path.name}.dwp"
        packages = [it for it in self._packages if skeleton.dwo_id in it.rows]
        if package := next((it for it in packages if it.name in own_names), None):
            return package.unit_for(skeleton)

        def unit_in(elf: Elf) -> Unit | None:
            units = _units_of(elf, ".dwo")
            every = (Unit(units, offset, skeleton) for offset in units.offsets())
            return next((unit for unit in every if unit.dwo_id == skeleton.dwo_id), None)

        name = os.fsdecode(skeleton.string(skeleton.dwo_name))
        folder, beside = os.fsdecode(skeleton.string(skeleton.comp_dir)), self._path.parent
        for place in (beside / Path(name).name, beside / name, Path(folder, name), *self._offered):
            elf = _opened(place, open_files, lambda it: not _is_package(it) and bool(unit_in(it)))
            if elf and (unit := unit_in(elf)):
                return unit
        if packages:
            return packages[0].unit_for(skeleton)
        names = dict.fromkeys((name, *own_names))
        raise MissingCompanionError("split DWARF file", *(Library(name, b"") for name in names))

    @cached_property
    def _alternate(self) -> Units | None:
        link = _alternate_link(self._elf)
        assert link

        def is_linked(elf: Elf) -> bool:
            own_link = _alternate_link(elf) if elf.has(".debug_sup") else None
            return link.build_id in (elf.build_id, own_link and own_link.build_id)

        for place in (self._path.parent / link.path, self._path.parent / link.name, *self._offered):
            if elf := _opened(place, self._open_files, is_linked):
                units = _units_of(elf)
                self._open_files.callback(units.forget)  # A cached unit would keep the file mapped.
                return units
        return None

    @cached_property
    def _packages(self) -> list["_Package"]:
        folder = self._path.parent
        # A file found through a debug link may differ from its `.dwp` in name or in folder.
        folders = [folder, folder.parent] if folder.name == ".debug" else [folder]
        places = [
            *(path for near in folders for path in sorted(near.glob("*.dwp"))),
            *self._offered,
        ]
        files = {it: _opened(it, self._open_files, _is_package) for it in dict.fromkeys(places)}
        return [_Package(elf, place.name) for place, elf in files.items() if elf]


class _Package:
    """A `.dwp` file: the concatenated sections of many `.dwo` files, and an index of the parts."""

    def __init__(self, elf: Elf, name: str) -> None:
        self.name = name
        self._whole = _units_of(elf, ".dwo")
        self._index = elf.section(".debug_cu_index")
        version, self._width, self._count, slots = self._numbers(0, 4, "I")
        if (version := version & 0xFFFF) not in _PACKAGE_COLUMNS:
            raise MalformedError(f"a package's index has the unknown version {version}")
        ids, rows = self._numbers(16, slots, "Q"), self._numbers(16 + 8 * slots, slots, "I")
        self.rows = {dwo_id: row for dwo_id, row in zip(ids, rows, strict=True) if row}
        self._table_at = 16 + 12 * slots
        self._columns = [_PACKAGE_COLUMNS[version].get(kind) for kind in self._row(0)]

    def unit_for(self, skeleton: Unit) -> Unit:
        assert skeleton.dwo_id is not None
        row = self.rows[skeleton.dwo_id]
        extents = zip(self._row(row), self._row(self._count + row), strict=True)
        parts = dict(zip(self._columns, extents, strict=True))

        def section(name: str) -> Section:
            whole = self._whole.section(name)
            return whole.part(*parts[name]) if name in parts else whole

        return Unit(Units(section), 0, skeleton)

    def _row(self, row: int) -> tuple[int, ...]:
        return self._numbers(self._table_at + 4 * self._width * row, self._width, "I")

    def _numbers(self, offset: int, count: int, code: str) -> tuple[int, ...]:
        content = self._index.cursor(offset).take(count * struct.calcsize(code))
        return struct.unpack(f"<{count}{code}", content)


def _is_package(elf: Elf) -> bool:
    return elf.has(".debug_cu_index")


def _units_of(elf: Elf, suffix: str = "") -> Units:
    return Units(lambda name: elf.section(f".debug_{name}{suffix}"))


def _opened(path: Path, open_files: ExitStack, is_wanted: Callable[[Elf], bool]) -> Elf | None:
    """Open an ELF file until `open_files` closes. Return None if it is unreadable or unwanted."""
    with suppress(SymbolFileError), ExitStack() as trial:
        if is_wanted(elf := trial.enter_context(open_elf(path))):
            open_files.callback(trial.pop_all().close)
            return elf
    return None


def _alternate_link(elf: Elf) -> Library | None:
    if (link := elf.section(".gnu_debugaltlink")).size:
        path, _, build_id = link.read(0, link.size).partition(b"\0")
        return Library(os.fsdecode(path), build_id)
    if (link := elf.section(".debug_sup")).size:
        cursor = Cursor(link.read(0, link.size), 3)  # Skip the version and a flag.
        return Library(os.fsdecode(cursor.string()), cursor.take(cursor.varint()))
    return None
