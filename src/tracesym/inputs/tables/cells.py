"""Reading the cells of one table, as saved by tracesym, a spreadsheet, R or pandas."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from tracesym.base.errors import InputError, MalformedError, UsageError, cause_of
from tracesym.base.text import decoded
from tracesym.inputs.tables.schema import OPTIONAL_TABLES, REQUIRED, unprotect

_Value = TypeVar("_Value")

_DELIMITERS = ",;\t| "
_HEADER_WITHIN_LINES = 20
_MISSING = ("", "NA", "<NA>", "nan", "NaN", "NULL", "None")
_BOOLEANS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
# R writes 1e+05 only when that is exact, but a spreadsheet's 1.23457E+11 has lost digits.
_EXACT = re.compile(r"[+-]?\d{1,20}(?:\.0{1,2}|\.0{4,}|(?:\.\d{1,20})?e\+?\d{1,2})?")
_HEX = re.compile(r"0[xX][0-9a-fA-F]+")
_MOST_DIGITS = 100


class Cells:
    """A table's columns, parsed on request. A bad cell's error names its table, row and problem."""

    def __init__(
        self, name: str, columns: Mapping[str, Sequence[Any]], rows: Sequence[int]
    ) -> None:
        self.name = name
        self._columns = columns
        self._rows = rows
        self.delimiter = ""
        """The CSV delimiter, or "" if the cells did not come from a CSV file."""

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, column: str) -> bool:
        return column in self._columns

    def fail(self, index: int, rule: str) -> NoReturn:
        raise InputError(f"{self.name}, row {self._rows[index]}: {rule}")

    def integers(self, column: str, least: int = -(2**63)) -> list[int]:
        numbers = self.optional_integers(column, least)
        if None in numbers:
            self.fail(numbers.index(None), f"{column} is missing")
        return numbers  # type: ignore[return-value]

    def optional_integers(
        self, column: str, least: int = -(2**63), bits: int = 63
    ) -> list[int | None]:
        numbers = self._converted(column, self.integer)
        for index, number in enumerate(numbers):
            if number is not None and not least <= number < 2**bits:
                self.fail(index, f"{column} must be from {least} to 2^{bits} - 1, not {number}")
        return numbers

    def texts(self, column: str) -> list[str]:
        return self._converted(column, self._text)

    def booleans(self, column: str) -> list[bool]:
        return self._converted(column, _boolean)

    def integer(self, cell: Any) -> int | None:
        if isinstance(cell, str) and cell.isdecimal() and len(cell) <= _MOST_DIGITS:
            return int(cell)
        text = str(cell).strip().lstrip("'").replace("\u2212", "-")
        if text in _MISSING:
            return None
        if len(text) > _MOST_DIGITS:
            raise MalformedError("a number")
        if _HEX.fullmatch(text):
            return int(text, 16)
        if _EXACT.fullmatch(text) and Decimal(text) == int(Decimal(text)):
            return int(Decimal(text))
        raise MalformedError("a whole number in plain digits, with no separators")

    def _text(self, cell: Any) -> str:
        if not isinstance(cell, str):
            return "" if str(cell) in _MISSING else str(cell)
        if not self.delimiter:
            return cell
        return "" if cell.strip() == "NA" else unprotect(cell)

    def _converted(self, column: str, convert: Callable[[Any], _Value]) -> list[_Value]:
        values: list[_Value] = []
        for cell in self._columns[column] if column in self else [None] * len(self):
            try:
                values.append(convert(cell))
            except MalformedError as wanted:
                self.fail(len(values), f"{column} must be {wanted}, not {cell!r}")
        return values


def _boolean(cell: Any) -> bool:
    if (text := str(cell).strip()) not in _MISSING and text.lower() not in _BOOLEANS:
        raise MalformedError("true or false")
    return _BOOLEANS.get(text.lower(), False)


def cells_of(table: str, columns: Mapping[str, Iterable[Any]] | None, name: str = "") -> Cells:
    """Build Cells from columns in memory, such as those of a DataFrame."""
    name = name or table
    if columns is None:
        if table not in OPTIONAL_TABLES:
            raise InputError(f"{name}: this table is missing")
        return Cells(name, {}, ())
    lists = {str(key): list(columns[key]) for key in columns}
    if absent := [column for column in REQUIRED[table] if column not in lists]:
        raise InputError(f"{name}: the column {absent[0]} is missing")
    if len(lengths := set(map(len, lists.values()))) > 1:
        raise InputError(f"{name}: its columns are not equally long")
    return Cells(name, lists, range(1, lengths.pop() + 1))


def read_table(folder: Path, table: str) -> Cells:
    as_csv, as_parquet = folder / f"{table}.csv", folder / f"{table}.parquet"
    if as_csv.exists() and as_parquet.exists():
        raise InputError(f"{folder}: holds both {as_csv.name} and {as_parquet.name}; remove one")
    path = as_parquet if as_parquet.exists() else as_csv
    try:
        if not path.exists():
            return cells_of(table, None, str(path))
        if path is as_csv:
            return _read_csv(path, table)
        pyarrow = import_parquet()
        try:
            return cells_of(table, pyarrow.parquet.read_table(path).to_pydict(), str(path))
        except pyarrow.ArrowException as error:
            raise InputError(f"{path}: cannot read: {error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8; save it as CSV UTF-8") from error
    except (OSError, csv.Error) as error:
        raise InputError(f"{path}: cannot read: {cause_of(error)}") from error


def import_parquet() -> Any:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise UsageError("Parquet needs pyarrow: install tracesym's `parquet` extra") from error
    return pyarrow


def _read_csv(path: Path, table: str) -> Cells:
    csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))  # C++ names can be very long.
    with io.StringIO(decoded(path.read_bytes(), errors="strict"), newline="") as file:
        opening = islice(file, _HEADER_WITHIN_LINES)
        lines_above, delimiter, header = _find_header(opening, path, table)
        numbered = [
            (number, row)
            for number, row in enumerate(
                csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True),
                lines_above + 2,
            )
            if "".join(row).strip()
        ]
    rows = [row for _, row in numbered]
    if rows and all(len(row) == len(header) + 1 for row in rows) and any(row[-1] for row in rows):
        header = ["", *header]  # R's write.table writes no header for its column of row names.
    columns: dict[str, Sequence[str]] = dict.fromkeys(header, ("",) * len(rows))
    columns.update(zip(header, zip_longest(*rows, fillvalue=""), strict=False))
    cells = Cells(str(path), columns, [number for number, _ in numbered])
    cells.delimiter = delimiter
    for index, row in enumerate(rows):
        if len(row) > len(header) and "".join(row[len(header) :]).strip():
            cells.fail(index, "it has more cells than the header")
        if not row[0].isdecimal() and _column_names(row) == header:
            cells.fail(index, "it repeats the header, as if two files were joined")
    return cells


def _find_header(lines: Iterable[str], path: Path, table: str) -> tuple[int, str, list[str]]:
    """Find a CSV file's header row. Return its line index, delimiter and column names."""
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            rows = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
            header = _column_names(next(rows, []))
            if set(REQUIRED[table]) <= set(header):
                if repeated := [name for name in header if name and header.count(name) > 1]:
                    raise InputError(f"{path}: two columns are named {repeated[0]}")
                return number, delimiter, header
    raise InputError(f"{path}: no header row has the columns {', '.join(REQUIRED[table])}")


def _column_names(row: list[str]) -> list[str]:
    return [re.sub(r"[ .-]", "_", cell.strip().lower()) for cell in row]
