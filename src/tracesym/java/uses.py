"""The Java names that a trace uses, each with what is known of its package."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tracesym.core.ragged import Ints, distinct
from tracesym.java.packages import Owner, package_at
from tracesym.model.frame_table import FrameTable
from tracesym.model.frames import Frame, Lines, is_kernel_path, is_system_path
from tracesym.model.heap_graph import HeapGraph, JavaClass
from tracesym.model.recordings import Process, id_of
from tracesym.model.trace import Trace

_WRAPPED_CLASS = re.compile(r"(java\.lang\.Class<)?(.*?)((?:\[\])*(?(1)>))", re.DOTALL)
_OBFUSCATED = re.compile(r"(?:^|\.)[a-z]{1,2}\d?(?:\$|$)")
_JAVA_CODE = re.compile(r"\.(?:apk|jar|[ov]?dex|oat)(?!!.*\.so)|dalvik|jit-|\[JIT ")
_NATIVE_CODE = re.compile(r"\.so(\.|$)")


class Use(NamedTuple):
    """A name in the trace: a class, or one of its methods or fields."""

    owner: Owner
    java_class: str
    member: str = ""
    line: int | None = None
    """The line number in a method, or None for a class or a field."""


def frame_uses(trace: Trace, recorded: Iterable[tuple[Frame, Lines]]) -> dict[Frame, Use]:
    """Return the Java method of each frame, given each frame's lines before deobfuscation."""
    methods = {frame: lines[0] for frame, lines in recorded if _is_java(frame, lines)}
    processes: dict[Frame, list[Process]] = {frame: [] for frame in methods}
    if not all(package_at(_path(frame)) for frame in methods):
        for process in trace.processes:
            for frame in _frames_of(trace, process) & methods.keys():
                processes[frame].append(process)
    uses, installed = {}, {package_at(_path(frame)) for frame in methods}
    for frame, line in methods.items():
        java_class, _, method = line.function.rpartition(".")
        owner = Owner.of(_path(frame), processes[frame], installed)
        uses[frame] = Use(owner, java_class, method, line.line)
    return uses


def graph_uses(trace: Trace, graph: HeapGraph) -> Iterator[Use]:
    yield from (class_use(trace, graph, java_class) for java_class in graph.classes)
    yield from field_uses(trace, graph)


def field_uses(trace: Trace, graph: HeapGraph) -> Iterator[Use]:
    classes = [class_use(trace, graph, java_class) for java_class in graph.classes]
    by_name = {use.java_class: use for use in classes}
    for field in graph.field_names:
        java_class, _, name = field.rpartition(".")
        use = by_name.get(java_class) or class_use(trace, graph, JavaClass(java_class))
        yield use._replace(member=name)


def class_use(trace: Trace, graph: HeapGraph, java_class: JavaClass) -> Use:
    owner = Owner.of(java_class.location, [trace.process_by_id[id_of(graph)]])
    return Use(owner, unwrap(java_class.name)[1])


def obfuscated_files(trace: Trace, frames: FrameTable) -> list[str]:
    """Return the app files whose class names look obfuscated. This guess only drives advice."""
    classes = [listed for graph in trace.heap_graphs for listed in graph.classes]
    classes += [
        JavaClass(frame.name.rpartition(".")[0], _path(frame))
        for frame in frames.take(frames.by_naming(lambda naming: "." in naming.name))
        if is_java_code(_path(frame))
    ]
    paths = {path for name, path in classes if looks_obfuscated(unwrap(name)[1])}
    return sorted(path for path in paths if not is_system_path(path))


def looks_obfuscated(java_class: str) -> bool:
    return bool(_OBFUSCATED.search(java_class))


def is_java_code(path: str) -> bool:
    return bool(_JAVA_CODE.search(path))


def unwrap(name: str) -> tuple[str, str, str]:
    """Split a class name into a `java.lang.Class<` prefix, the bare name and a `[]` or `>` tail."""
    match = _WRAPPED_CLASS.fullmatch(name)
    return (match[1] or "", match[2], match[3]) if match else ("", name, "")


def _frames_of(trace: Trace, process: Process) -> set[Frame]:
    """Return the frames that one process's samples and heap dumps use."""
    stacks: list[Ints] = [np.zeros(0, np.intp)]
    stacks += [dump.stack_indexes for dump in trace.heap_dumps if id_of(dump) == id_of(process)]
    for samples in trace.samples:
        if samples.machine_id == process.machine_id:
            stacks.append(samples.stack_indexes[samples.pids == process.pid])
    table = trace.stack_table
    taken = table.stacks.take(distinct(np.concatenate(stacks)))
    return {table.frame(index) for index in taken.compact(len(table.frames)).tolist()}


def _is_java(frame: Frame, lines: Lines) -> bool:
    if len(lines) != 1 or "." not in lines[0].function:
        return False
    return not (_NATIVE_CODE.search(_path(frame)) or is_kernel_path(_path(frame)))


def _path(frame: Frame) -> str:
    return frame.mapping.library.path if frame.mapping else ""
