"""A dump of a Java heap, and which of its objects keep which alive."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tracesym.core.ragged import Ints, Ragged


class JavaClass(NamedTuple):
    """A class in a heap graph.

    name: as recorded, so perhaps obfuscated.
    location: the file that it was loaded from.
    """

    name: str
    location: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class HeapGraph:
    """A dump of a Java heap. Objects are numbered in the order that it first mentions them.

    pid, machine_id: its process.
    time: when it was made, in nanoseconds of trace time.
    is_complete: false if packets of it were lost.
    classes, class_indexes: its classes, and each object's place among them.
    field_names: each as `Class.field`.
    sizes, native_sizes: each object's own bytes, and the native ones that are freed with it.
    references: for each object, those that it keeps alive, ascending.
    roots: why each root is one, such as `ROOT_JNI_GLOBAL`.
    """

    pid: int
    machine_id: int
    time: int
    is_complete: bool
    classes: list[JavaClass] = field(repr=False)
    field_names: list[str] = field(repr=False)
    class_indexes: Ints = field(repr=False)
    sizes: Ints = field(repr=False)
    native_sizes: Ints = field(repr=False)
    references: Ragged = field(repr=False)
    roots: dict[int, str] = field(repr=False)

    def __len__(self) -> int:
        return len(self.sizes)
