"""The Java names that a trace uses, each with what is known of its package."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tracesym.inputs.perfetto.contents import Contents
from tracesym.inputs.perfetto.heap_graph import HeapGraph, JavaClass
from tracesym.inputs.perfetto.processes import Process
from tracesym.java.packages import Owner, package_at
from tracesym.model.frames import Frame, Lines

_WRAPPED_CLASS = re.compile(r"(java\.lang\.Class<)?(.*?)((?:\[\])*(?(1)>))", re.DOTALL)
_NATIVE_CODE = re.compile(r"\.so(\.|$)|^/kernel$")


class Use(NamedTuple):
    """A name in the trace: a class, or one of its methods or fields."""

    owner: Owner
    java_class: str
    member: str = ""
    line: int | None = None
    """None unless it is a method."""


def frame_uses(contents: Contents, recorded: Iterable[tuple[Frame, Lines]]) -> dict[Frame, Use]:
    """`recorded` has each frame's lines before any renaming."""
    methods = {frame: lines[0] for frame, lines in recorded if _is_java(frame, lines)}
    processes: dict[Frame, list[Process]] = {frame: [] for frame in methods}
    if not all(package_at(_path(frame)) for frame in methods):
        for process in contents.processes.values():
            for frame in contents.frames_of(process) & methods.keys():
                processes[frame].append(process)
    uses = {}
    for frame, line in methods.items():
        java_class, _, method = line.function.rpartition(".")
        uses[frame] = Use(Owner.of(_path(frame), processes[frame]), java_class, method, line.line)
    return uses


def graph_uses(contents: Contents, graph: HeapGraph) -> Iterator[Use]:
    classes = [class_use(contents, graph, each) for each in graph.classes]
    yield from classes
    by_name = {use.java_class: use for use in classes}
    for field in graph.field_names:
        java_class, _, name = field.rpartition(".")
        use = by_name.get(java_class) or class_use(contents, graph, JavaClass(java_class))
        yield use._replace(member=name)


def class_use(contents: Contents, graph: HeapGraph, java_class: JavaClass) -> Use:
    owner = Owner.of(java_class.location, [contents.processes[graph.machine_id, graph.pid]])
    return Use(owner, unwrap(java_class.name)[1])


def unwrap(name: str) -> tuple[str, str, str]:
    """A class's name apart from `java.lang.Class<...>` and `[]` around it."""
    match = _WRAPPED_CLASS.fullmatch(name)
    return (match[1] or "", match[2], match[3]) if match else ("", name, "")


def _is_java(frame: Frame, lines: Lines) -> bool:
    return len(lines) == 1 and "." in lines[0].function and not _NATIVE_CODE.search(_path(frame))


def _path(frame: Frame) -> str:
    return frame.mapping.library.path if frame.mapping else ""
