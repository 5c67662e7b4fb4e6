"""The other formats that are written."""

from tracesym.autofdo.export import write_autofdo
from tracesym.inputs.tables.reader import from_tables
from tracesym.outputs.builder import ProfileBuilder
from tracesym.outputs.folded import write_folded
from tracesym.outputs.r_form import for_r
from tracesym.outputs.tables import to_tables, write_tables

__all__ = [
    "ProfileBuilder", "for_r", "from_tables", "to_tables", "write_autofdo", "write_folded",
    "write_tables",
]  # fmt: skip
