"""A dump of a Java heap, as columns."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tracesym.model.ragged import Ints, Stacks


class JavaClass(NamedTuple):
    name: str
    """As recorded, so perhaps obfuscated."""
    location: str = ""
    """The file that it was loaded from."""


@dataclass(frozen=True, eq=False, kw_only=True)
class HeapGraph:
    """Objects are numbered in the order that the dump first mentions them."""

    pid: int
    machine_id: int
    time: int
    is_complete: bool
    classes: list[JavaClass] = field(repr=False)
    field_names: list[str] = field(repr=False)
    """Each as `Class.field`."""
    class_indexes: Ints = field(repr=False)
    sizes: Ints = field(repr=False)
    native_sizes: Ints = field(repr=False)
    """The native memory that is freed with each object."""
    references: Stacks = field(repr=False)
    """For each object, those that it keeps alive, ascending."""
    roots: dict[int, str] = field(repr=False)
    """Why each root is one, such as `ROOT_JNI_GLOBAL`."""

    def __len__(self) -> int:
        return len(self.sizes)
