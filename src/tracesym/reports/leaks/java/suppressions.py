"""Leak suppressions for Java heaps. A pattern matches a class, or a `Class.field`."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tracesym.core.id_map import IdMap
from tracesym.java.uses import unwrap
from tracesym.model.heap_graph import NO_FIELD
from tracesym.reports.retainers.heap import Heap


def is_suppressed(patterns: Sequence[re.Pattern[str]], java_class: str, field: str = "") -> bool:
    name = unwrap(java_class)[1]
    names = name, field, f"{name}.{field.rpartition('.')[2]}"
    return any(pattern.search(each) for pattern in patterns for each in names if each)


def suppressed_references(patterns: Sequence[re.Pattern[str]], heap: Heap) -> NDArray[np.bool_]:
    keys = np.repeat(heap.classes.astype(np.int64) << 32, heap.graph.references.lengths)
    keys |= heap.graph.field_indexes - NO_FIELD
    rows, fields = (kinds := IdMap()).numbers(keys), ["", *heap.field_names]
    pairs = (divmod(key, 1 << 32) for key in kinds.ids().tolist())
    are_hit = [is_suppressed(patterns, heap.class_names[at], fields[field]) for at, field in pairs]
    return np.array(are_hit, bool)[rows]
