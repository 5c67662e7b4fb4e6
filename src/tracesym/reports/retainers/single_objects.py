"""Single Java objects, with the values of their fields."""

import math
from dataclasses import dataclass

import numpy as np

from tracesym.core.hprof import ARRAY_HEAD_BYTES
from tracesym.core.ragged import Ints
from tracesym.model.heap_graph import Contents, Value
from tracesym.reports.retainers.heap import Heap
from tracesym.reports.retainers.paths import Paths
from tracesym.reports.retainers.steps import RootPath

_STRING = "java.lang.String"
_MADE_BY_THE_VM = "shadow$", "$class$"


@dataclass(frozen=True)
class JavaObject:
    """One object of a `java_class`, with its `id` in the dump.

    retained_bytes, path: the Java and native bytes that it retains, and its shortest root path.
    fields: its primitive and string fields by name, which only an `.hprof` file records.
    """

    id: int
    java_class: str
    retained_bytes: int
    fields: dict[str, Value]
    path: RootPath


def described(heap: Heap, paths: Paths, objects: Ints, retained: Ints) -> list[JavaObject]:
    rows = zip(objects.tolist(), retained.tolist(), _fields(heap, objects), strict=True)
    return [
        JavaObject(int(heap.graph.ids[it]), heap.class_of(it), size, fields, paths.shortest(it))
        for it, size, fields in rows
    ]


def _fields(heap: Heap, objects: Ints) -> list[dict[str, Value]]:
    if not (records := heap.graph.records):
        return [{} for _ in objects]
    strings = [_strings_of(heap, number) for number in objects.tolist()]
    every_string = np.array([it for its in strings for it in its.values()], np.int64)
    arrays = heap.graph.references.take(every_string).entries
    arrays = arrays[heap.class_flags(lambda name: name.endswith("[]"))[heap.classes[arrays]]]
    contents = records.contents(np.unique(np.concatenate([objects, every_string, arrays])))
    found = []
    for number, its_strings in zip(objects.tolist(), strings, strict=True):
        values = contents.fields[number].items()
        named = {
            heap.field_names[at]: value for at, value in values if at not in contents.references
        }
        named |= {name: _text(heap, string, contents) for name, string in its_strings.items()}
        found.append(_by_short_name(named))
    return found


def _strings_of(heap: Heap, number: int) -> dict[str, int]:
    """Return the strings that an object's fields hold, by field. A string is its own `value`."""
    if heap.class_of(number) == _STRING:
        return {f"{_STRING}.value": number}
    graph, own = heap.graph, slice(*heap.graph.references.offsets[number : number + 2])
    is_named = graph.field_indexes[own] >= 0
    fields, targets = graph.field_indexes[own][is_named], graph.references.entries[own][is_named]
    links = zip(fields.tolist(), targets.tolist(), strict=True)
    return {heap.field_names[field]: it for field, it in links if heap.class_of(it) == _STRING}


def _text(heap: Heap, string: int, contents: Contents) -> str:
    """Decode the start of a string. Its array is Latin-1 or UTF-16, depending on the runtime."""
    array = next((it for it in heap.graph.references[string] if it in contents.arrays), None)
    if array is None:
        return ""
    fields = {heap.field_names[at]: value for at, value in contents.fields[string].items()}
    data, encoding = (
        contents.arrays[array],
        "utf-16-le" if fields.get(f"{_STRING}.coder") else "latin-1",
    )
    text = data.decode("utf-16-be" if heap.class_of(array) == "char[]" else encoding, "replace")
    if (offset := fields.get(f"{_STRING}.offset")) is not None:  # Old runtimes share arrays.
        text = text[int(offset) :][: int(fields.get(f"{_STRING}.count", len(text)))]
    return text + "..." if len(data) == ARRAY_HEAD_BYTES else text


def _by_short_name(values: dict[str, Value]) -> dict[str, Value]:
    """Drop the class from each field's name, unless a subclass has a field of the same name."""
    named: dict[str, Value] = {}
    for name, value in values.items():
        if not (short := name.rpartition(".")[2]).startswith(_MADE_BY_THE_VM):
            is_json = not isinstance(value, float) or math.isfinite(value)
            named[name if short in named else short] = value if is_json else str(value)
    return named
