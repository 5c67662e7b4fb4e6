"""The tidy tables: R's `profile` data model 1.0, and what it lacks."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

Table: TypeAlias = dict[str, Any]
"""Columns by name: each a list or a numpy array."""

MODEL_VERSION = "1.0"
EMPTY_NAME = "<?>"
MAPPING_PLACES = ("memory_start", "memory_limit", "file_offset")
MAPPING_FLAGS = ("has_functions", "has_filenames", "has_line_numbers", "has_inline_frames")

# Each table's required columns. The first six are R's; the others may be left out whole.
REQUIRED: dict[str, Sequence[str]] = {
    "meta": ("key", "value"),
    "sample_types": ("type", "unit"),
    "samples": ("sample_id", "value"),
    "samples_locations": ("sample_id", "location_id"),
    "locations": ("location_id", "function_id", "line"),
    "functions": ("function_id", "name", "system_name", "filename", "start_line"),
    "inline_lines": ("location_id", "depth", "function_id", "line"),
    "mappings": ("mapping_id", "filename"),
    "labels": ("sample_id", "key"),
}
OPTIONAL_TABLES = ("inline_lines", "mappings", "labels")

# A formula, R's missing value, or digits that a spreadsheet would round or reformat.
_AT_RISK = re.compile(r"'*(?:[=+\-@\s].*|.*\s|NA|0\d+|\d{16,}|\d+[eE]\d+)", re.DOTALL)


def protect(text: str) -> str:
    """An apostrophe in front keeps a CSV cell text in a spreadsheet."""
    return f"'{text}" if _AT_RISK.fullmatch(text) else text


def unprotect(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _AT_RISK.fullmatch(cell[1:]) else cell.strip()
