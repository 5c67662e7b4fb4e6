"""Building a profile from tables, and checking them against the R `profile` package's rules."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import InputError, MalformedError
from tracesym.base.files import StrPath
from tracesym.core.ragged import Ragged
from tracesym.inputs.tables.cells import Cells, cells_of, read_table
from tracesym.inputs.tables.schema import EMPTY_NAME, MAPPING_FLAGS, MAPPING_PLACES, REQUIRED
from tracesym.model.frames import Line
from tracesym.model.labels import Label, Labels
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Location, Profile, ProfileMapping, ValueType
from tracesym.model.stored_comments import in_comments

_Item = TypeVar("_Item")


def from_tables(source: StrPath | Mapping[str, Any]) -> Profile:
    """Build a profile from a folder of CSV or Parquet files, or from a dict of tables by name.

    A table may be a DataFrame. An InputError names the table, the row and the broken rule.
    """
    if not isinstance(source, str | os.PathLike):
        tables = {name: cells_of(name, source.get(name)) for name in REQUIRED}
    elif os.path.isdir(source):
        tables = {name: read_table(Path(source), name) for name in REQUIRED}
    else:
        raise InputError(f"{source}: not a folder of tables")
    meta = _Meta(tables["meta"])
    mappings = _mappings(tables["mappings"])
    locations = _locations(tables, _functions(tables["functions"]), mappings)
    samples = _indexed(tables["samples"], "sample_id", range(len(tables["samples"])))
    types, values = _values(tables["sample_types"], tables["samples"], meta)
    label_sets: Numbering[Labels] = Numbering()
    label_rows = [label_sets[tuple(labels)] for labels in _labels(tables["labels"], samples)]
    period_type = ValueType(meta.text("period_type"), meta.text("period_unit"))
    return Profile(
        name="profile",
        sample_types=types,
        default_sample_type=meta.text("default_sample_type"),
        mappings=list(dict.fromkeys(mappings.values())),
        locations=list(locations.values()),
        stacks=_stacks(tables["samples_locations"], samples, locations),
        values=values,
        label_sets=list(label_sets),
        label_rows=np.array(label_rows, np.int32),
        period_type=period_type if any(period_type) else None,
        period=meta.number("period"),
        time_nanos=meta.number("time_nanos"),
        duration_nanos=meta.number("duration_nanos"),
        drop_frames=meta.text("drop_frames"),
        keep_frames=meta.text("keep_frames"),
        doc_url=meta.text("doc_url"),
        **in_comments(meta.all("comment")),
    )


class _Meta:
    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        self._keys, self._values = [key.lower() for key in cells.texts("key")], cells.texts("value")
        if "version" not in self._keys:
            raise InputError(f"{cells.name}: no row has the key version")
        # Compare only the major version, since a spreadsheet turns 1.0 into 1.
        if self.text("version").replace(",", ".").partition(".")[0] != "1":
            rule = f"version must be 1.0, not {self.text('version')!r}"
            cells.fail(self._keys.index("version"), rule)

    def all(self, wanted: str) -> list[str]:
        return [value for key, value in zip(self._keys, self._values, strict=True) if key == wanted]

    def text(self, key: str) -> str:
        return [*self.all(key), ""][0]

    def number(self, key: str) -> int:
        try:
            return self._cells.integer(self.text(key)) or 0
        except MalformedError as error:
            rule = f"{key} must be {error}, not {self.text(key)!r}"
            self._cells.fail(self._keys.index(key), rule)


def _indexed(cells: Cells, column: str, items: Iterable[_Item]) -> dict[int, _Item]:
    by_id: dict[int, _Item] = {}
    for index, (number, item) in enumerate(zip(cells.integers(column), items, strict=True)):
        if number in by_id:
            cells.fail(index, f"{column} must be unique, and {number} is repeated")
        by_id[number] = item
    return by_id


def _referred(cells: Cells, column: str, known: Mapping[int, _Item]) -> list[_Item | None]:
    ids = cells.optional_integers(column)
    for index, number in enumerate(ids):
        if number is not None and number not in known:
            cells.fail(index, f"{column} {number} is not in {column.removesuffix('_id')}s")
    return [None if number is None else known[number] for number in ids]


def _required(cells: Cells, column: str, known: Mapping[int, _Item]) -> list[_Item]:
    items = _referred(cells, column, known)
    if None in items:
        cells.fail(items.index(None), f"{column} is missing")
    return [item for item in items if item is not None]


def _counts(cells: Cells, column: str, bits: int = 63) -> list[int]:
    return [number or 0 for number in cells.optional_integers(column, 0, bits)]


def _names(cells: Cells, column: str) -> list[str]:
    names = cells.texts(column)
    if "" in names:
        cells.fail(names.index(""), f"{column} must not be empty; write {EMPTY_NAME} for no name")
    return ["" if name == EMPTY_NAME else name for name in names]


def _functions(cells: Cells) -> dict[int, Line]:
    names, system_names = _names(cells, "name"), _names(cells, "system_name")
    no_lines, starts = [0] * len(cells), _counts(cells, "start_line")
    functions = map(Line, names, cells.texts("filename"), no_lines, system_names, starts)
    return _indexed(cells, "function_id", functions)


def _mappings(cells: Cells) -> dict[int, ProfileMapping]:
    columns: list[list[Any]] = [cells.texts("filename"), cells.texts("build_id")]
    columns += [_counts(cells, name, 64) for name in MAPPING_PLACES]
    columns += map(cells.booleans, MAPPING_FLAGS)
    return _indexed(cells, "mapping_id", map(ProfileMapping, *columns))


def _lines(cells: Cells, functions: Iterable[Line | None]) -> list[tuple[Line, ...]]:
    rows = zip(functions, _counts(cells, "line"), _counts(cells, "column"), strict=True)
    return [
        (function._replace(line=line, column=column),) if function else ()
        for function, line, column in rows
    ]


def _locations(
    tables: dict[str, Cells], functions: dict[int, Line], mappings: dict[int, ProfileMapping]
) -> dict[int, Location]:
    cells, inlined = tables["locations"], tables["inline_lines"]
    homes, addresses = _referred(cells, "mapping_id", mappings), _counts(cells, "address", 64)
    real = _lines(cells, _referred(cells, "function_id", functions))
    rows = map(Location, homes, addresses, real, cells.booleans("is_folded"))
    locations = _indexed(cells, "location_id", rows)
    lines = _lines(inlined, _required(inlined, "function_id", functions))
    owners = _required(inlined, "location_id", {number: number for number in locations})
    for index in reversed(_in_depth_order(inlined, owners, "location").tolist()):
        location = locations[owners[index]]
        locations[owners[index]] = location._replace(lines=lines[index] + location.lines)
    return locations


def _stacks(cells: Cells, samples: dict[int, int], locations: dict[int, Location]) -> Ragged:
    owners = _required(cells, "sample_id", samples)
    indexes = {number: index for index, number in enumerate(locations)}
    entries = _required(cells, "location_id", indexes)
    lengths = np.bincount(np.array(owners, np.int64), minlength=len(samples))
    order = _in_depth_order(cells, owners, "sample")
    return Ragged.from_lengths(lengths, np.array(entries, np.int32)[order])


def _in_depth_order(cells: Cells, owners: list[int], what: str) -> NDArray[np.intp]:
    """Return the row indexes sorted by sample or location (`owners`), and then by depth.

    Tables from R's `profile` package have no depth column, and list each stack leaf first.
    """
    given = cells.integers("depth", 0) if "depth" in cells else range(len(cells))
    depths = np.array(given, np.int64)
    order = np.lexsort((depths, np.array(owners, np.int64)))
    repeats = (np.diff(depths[order]) == 0) & (np.diff(np.array(owners)[order]) == 0)
    if repeats.any():
        cells.fail(int(order[1:][repeats][0]), f"depth must be unique within a {what}")
    return order


def _values(
    types: Cells, samples: Cells, meta: _Meta
) -> tuple[tuple[ValueType, ...], NDArray[np.int64]]:
    if not len(types):
        raise InputError(f"{types.name}: there must be at least one sample type")
    columns = [name.lower() for name in types.texts("column")]
    columns[0] = columns[0] or "value"
    for index, column in enumerate(columns):
        if not column or column not in samples or column in columns[:index]:
            types.fail(index, f"column must name a distinct column of samples, not {column!r}")
    least = -(2**63) if meta.text("allows_nonpositive_values").lower() == "true" else 1
    values = [samples.integers(columns[0], least), *map(samples.integers, columns[1:])]
    sample_types = tuple(map(ValueType, types.texts("type"), types.texts("unit")))
    return sample_types, np.array(values, np.int64).T


def _labels(cells: Cells, samples: dict[int, int]) -> list[list[Label]]:
    by_sample: dict[int, list[Label]] = defaultdict(list)
    owners, numbers = _required(cells, "sample_id", samples), cells.optional_integers("num")
    rows = zip(owners, numbers, *map(cells.texts, ("key", "str", "num_unit")), strict=True)
    for index, (sample, number, key, text, unit) in enumerate(rows):
        if text and number is not None:
            cells.fail(index, "a label has str or num, not both")
        by_sample[sample].append(Label(key, text) if number is None else Label(key, number, unit))
    return [by_sample[sample] for sample in range(len(samples))]
