"""The schema of a profile as tables: the R `profile` package's data model 1.0, extended."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

Table: TypeAlias = dict[str, Any]
"""A table as a dict from column name to a list or a numpy array."""

MODEL_VERSION = "1.0"
EMPTY_NAME = "<?>"
MAPPING_PLACES = ("memory_start", "memory_limit", "file_offset")
MAPPING_FLAGS = ("has_functions", "has_filenames", "has_line_numbers", "has_inline_frames")

# The required columns of each table. The first six tables are R's, and the rest are optional.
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

# Text is at risk if it looks like a formula, R's NA, or digits that a spreadsheet would alter.
_AT_RISK = re.compile(r"'*(?:[=+\-@\s].*|.*\s|NA|0\d+|\d{16,}|\d+[eE]\d+)", re.DOTALL)


def protect(text: str) -> str:
    """Prefix an apostrophe to a CSV cell if a spreadsheet would not keep the cell as text."""
    return f"'{text}" if _AT_RISK.fullmatch(text) else text


def unprotect(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _AT_RISK.fullmatch(cell[1:]) else cell.strip()
