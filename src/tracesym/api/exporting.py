"""The other formats that are written."""

from tracesym.autofdo.export import write_autofdo
from tracesym.inputs.tables.reader import from_tables
from tracesym.outputs.folded import write_folded
from tracesym.outputs.tables import to_tables, write_tables
from tracesym.profiles.builder import ProfileBuilder
from tracesym.profiles.r_form import for_r

__all__ = [
    "ProfileBuilder", "for_r", "from_tables", "to_tables", "write_autofdo", "write_folded",
    "write_tables",
]  # fmt: skip
