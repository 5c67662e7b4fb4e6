"""A profile as tidy tables, for pandas, DuckDB and R."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np

from tracesym.base.errors import OutputError, UsageError, cause_of
from tracesym.base.files import StrPath, writing
from tracesym.core.ragged import Ragged
from tracesym.inputs.tables.cells import import_parquet
from tracesym.inputs.tables.schema import (
    EMPTY_NAME,
    MAPPING_FLAGS,
    MAPPING_PLACES,
    MODEL_VERSION,
    REQUIRED,
    Table,
    protect,
)
from tracesym.model.frames import Line
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Profile, require_profile
from tracesym.model.stored_comments import stored_comments

_ROWS_AT_A_TIME = 1 << 16


def to_tables(profile: Profile) -> dict[str, Table]:
    """Return a profile as named tables. Each is a dict of columns, as `pandas.DataFrame` takes."""
    require_profile(profile)
    value_columns = _value_columns(profile)
    sample_ids = np.arange(1, len(profile.stacks) + 1)
    stacks = profile.stacks
    tables = _code_tables(profile) | {
        "meta": _table(("key", "value"), _meta(profile)),
        "sample_types": _table(
            ("type", "unit", "column"),
            ((*kind, name) for kind, name in zip(profile.sample_types, value_columns, strict=True)),
        ),
        "samples": {"sample_id": sample_ids}
        | dict(zip(value_columns, profile.values.T, strict=True)),
        "samples_locations": {
            "sample_id": np.repeat(sample_ids, stacks.lengths),
            "location_id": stacks.entries + 1,
            "depth": stacks.depths,
        },
        "labels": _labels(profile),
    }
    return {name: tables[name] for name in REQUIRED}


def write_tables(
    profile: Profile, folder: StrPath, *, format: Literal["csv", "parquet"] = "csv"
) -> None:
    """Write a file for each table into a folder, creating the folder if needed."""
    if format not in ("csv", "parquet"):
        raise UsageError(f"format must be csv or parquet, not {format!r}")
    pyarrow = import_parquet() if format == "parquet" else None
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{folder}: cannot make the folder: {cause_of(error)}") from error
    # No table is renamed into place until all are written, so old and new tables never mix.
    with ExitStack() as drafts:
        for name, table in to_tables(profile).items():
            output = drafts.enter_context(writing(Path(folder, f"{name}.{format}")))
            if pyarrow:
                pyarrow.parquet.write_table(pyarrow.table(table), output)
            else:
                _write_csv(table, output)
            output.flush()


def _write_csv(table: Table, output: IO[bytes]) -> None:
    text = io.TextIOWrapper(output, "utf-8", newline="")
    writer = csv.writer(text)
    writer.writerow(table)
    for start in range(0, len(next(iter(table.values()))), _ROWS_AT_A_TIME):
        cells = [_cells(column[start : start + _ROWS_AT_A_TIME]) for column in table.values()]
        writer.writerows(zip(*cells, strict=True))
    text.detach()


def _cells(column: Any) -> Any:
    if isinstance(column, np.ndarray):
        return column.tolist()
    return [protect(cell) if isinstance(cell, str) else cell for cell in column]


def _table(names: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    columns = list(zip(*rows, strict=True)) or [()] * len(names)
    return {name: list(map(_clean, column)) for name, column in zip(names, columns, strict=True)}


def _clean(cell: object) -> object:
    """Replace the bytes that are not valid UTF-8, which a path may contain."""
    return cell.encode(errors="replace").decode() if isinstance(cell, str) else cell


def _value_columns(profile: Profile) -> list[str]:
    """Name a column for each sample type. The first is always `value`, as R expects."""
    names = ["value"]
    for number, sample_type in enumerate(profile.sample_types[1:], 2):
        name = re.sub(r"[^a-z0-9]", "_", sample_type.name.lower())
        is_free = name[:1].isalpha() and name not in (*names, "sample_id") and "value_" not in name
        names.append(name if is_free else f"value_{number}")
    return names


def _meta(profile: Profile) -> Iterator[tuple[str, str]]:
    period_type, period_unit = profile.period_type or ("", "")
    facts = {
        "version": MODEL_VERSION,
        "default_sample_type": profile.default_sample_type,
        "period_type": period_type,
        "period_unit": period_unit,
        **{key: getattr(profile, key) for key in ("period", "time_nanos", "duration_nanos")},
        **{key: getattr(profile, key) for key in ("drop_frames", "keep_frames", "doc_url")},
        "allows_nonpositive_values": bool((profile.values[:, 0] <= 0).any()),
    }
    yield from ((key, str(value)) for key, value in facts.items() if value)
    yield from (("comment", comment) for comment in stored_comments(profile))


def _code_tables(profile: Profile) -> dict[str, Table]:
    functions: Numbering[tuple[str, str, str, int]] = Numbering(first=1)
    mapping_ids = {mapping: number for number, mapping in enumerate(profile.mappings, 1)}

    def cells(line: Line) -> tuple[int, int, int]:
        names = line.function or EMPTY_NAME, line.system_name or EMPTY_NAME
        return functions[*names, line.file, line.start_line], line.line, line.column

    locations, inlined = [], []
    for number, (mapping, address, lines, is_folded) in enumerate(profile.locations, 1):
        inlined += [(number, depth, *cells(line)) for depth, line in enumerate(lines[:-1])]
        real = cells(lines[-1]) if lines else (None, None, None)
        locations.append((number, *real, mapping and mapping_ids[mapping], hex(address), is_folded))
    location_columns = (*REQUIRED["locations"], "column", "mapping_id", "address", "is_folded")
    return {
        "locations": _table(location_columns, locations),
        "inline_lines": _table((*REQUIRED["inline_lines"], "column"), inlined),
        "functions": _table(REQUIRED["functions"], ((n, *row) for row, n in functions.items())),
        "mappings": _table(
            (*REQUIRED["mappings"], "build_id", *MAPPING_PLACES, *MAPPING_FLAGS),
            ((n, *row[:2], *map(hex, row[2:5]), *row[5:9]) for row, n in mapping_ids.items()),
        ),
    }


def _labels(profile: Profile) -> Table:
    distinct = _table(
        ("key", "str", "num", "num_unit"),
        (
            (key, value, None, "") if isinstance(value, str) else (key, "", value, unit)
            for labels in profile.label_sets
            for key, value, unit in labels
        ),
    )
    sizes = np.array([len(labels) for labels in profile.label_sets], np.int64)
    by_sample = Ragged.from_lengths(sizes, np.arange(sizes.sum())).take(profile.label_rows)
    rows = by_sample.entries.tolist()
    sample_ids = np.repeat(np.arange(1, len(by_sample) + 1), by_sample.lengths)
    columns = {name: [cells[row] for row in rows] for name, cells in distinct.items()}
    return {"sample_id": sample_ids} | columns
