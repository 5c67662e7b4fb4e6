"""A path from a GC root as a value, and the choice of the reference on it to cut."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tracesym.model.heap_graph import TO_CLASS

_COLLECTION = re.compile(
    r""".*\[\]$ | java\.lang\.(?:String(?:Builder|Buffer)?$|ThreadLocal|ref\.)
      | java\.io\.(?:Byte|Char)Array\w+$
      | java\.util\.(?!Timer$|Observable$|logging\.|concurrent\.\w*(?:Executor|Task|Future)$)
      | android\.util\.\w*(?:Array|Map|Set|Cache) | androidx\.collection\. | kotlin\.collections\.
      | androidx\.arch\.core\.internal\. | com\.google\.common\.collect\. | scala\.collection\.""",
    re.VERBOSE,
)
_CAPTURE = re.compile(r"(?:this|val|f|arg|L)\$|\$|<")
"""Matches the fields that a compiler or the JVM makes, which a program cannot clear."""
_LIFELONG = "mContext", "mBase", "mParent", "mOuterContext", "mCallback"
"""The fields by which Android's Views, Windows and Contexts refer to what they belong to."""
_PLATFORM = re.compile(
    r"(?:androidx?|com\.android|dalvik|javax?|jdk|com\.sun|kotlinx?|libcore|sun)\."
)
_GENERATED = "Binding", "BindingImpl"
_STATIC = "java.lang.Class<"


class Step(NamedTuple):
    """An object on a path from a GC root.

    java_class: the object's class. `java.lang.Class<NAME>` holds the static fields of NAME.
    field: the field that holds the next object: `[]` in an array, and empty at the path's end or
        if unknown. A repeated step may have several fields, such as `left|right`.
    is_repeated: whether this step stands for a chain of similar steps, such as a linked list.
    """

    java_class: str
    field: str
    is_repeated: bool = False


class RootPath(NamedTuple):
    """The `steps` from a GC `root`, such as `ROOT_JNI_GLOBAL`, to an object.

    object_count: how many objects have this as their shortest path; 0 for a longer alternative.
    retained_bytes: the bytes that those objects retain.
    cut: in a leak, the index of the step whose reference is the one to clear, or None.
    """

    root: str
    steps: tuple[Step, ...]
    object_count: int
    retained_bytes: int = 0
    cut: int | None = None

    @property
    def first(self) -> int:
        """The index of the first step worth reading, which is usually the last static field."""
        # How a class is held says nothing about its static fields, unless it could be unloaded.
        fields = [step.field for step in self.steps[:-1]]
        before = self.steps[: fields.index(TO_CLASS) + 1 if TO_CLASS in fields else -1]
        return max((at for at, step in enumerate(before) if is_static(step.java_class)), default=0)


def is_static(java_class: str) -> bool:
    return java_class.startswith(_STATIC)


def is_collection(java_class: str) -> bool:
    """Return whether a class only stores other objects for its owner, as a map and its nodes do."""
    return bool(_COLLECTION.match(java_class))


def is_platform_class(java_class: str) -> bool:
    return bool(_PLATFORM.match(java_class.removeprefix(_STATIC))) or is_collection(java_class)


def likeliest_cut(path: RootPath) -> int | None:
    """Return the last step that the app's code can clear, or else the last that any code can."""
    steps: Sequence[tuple[int, Step]] = list(enumerate(path.steps[:-1]))[path.first :]
    steps = [(at, it) for at, it in steps if not is_collection(it.java_class)]
    steps = [(at, it) for at, it in steps if not _CAPTURE.match(it.field)]
    own = [at for at, it in steps if not is_platform_class(it.java_class)]
    own = [at for at in own if not path.steps[at].java_class.endswith(_GENERATED)]
    others = [at for at, it in steps if it.field not in _LIFELONG]
    return max(own or others or [at for at, _ in steps], default=None)
