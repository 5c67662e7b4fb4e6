"""Leak suppressions for Java heaps. An object is reported if any unsuppressed path holds it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import distinct_rows
from tracesym.java.uses import unwrap
from tracesym.model.heap_graph import NO_FIELD, breadth_first
from tracesym.reports.retainers.census import Census


class Cut(NamedTuple):
    references: NDArray[np.bool_]
    are_held: NDArray[np.bool_]
    """Whether each Java object has an unsuppressed class and an unsuppressed GC root path."""


def cut_by(patterns: Sequence[re.Pattern[str]], census: Census) -> Cut:
    """Apply leak suppressions to a Java heap. A pattern matches a class, or a `Class.field`."""
    graph = census.graph
    if not patterns:
        return Cut(np.zeros(len(graph.field_indexes), bool), np.ones(len(graph), bool))

    def is_hit(class_index: int, field: int = NO_FIELD) -> bool:
        name = unwrap(census.class_names[class_index])[1]
        declared = "" if field == NO_FIELD else census.field_names[field]
        names = name, declared, f"{name}.{declared.rpartition('.')[2]}"
        return any(pattern.search(each) for pattern in patterns for each in names if each)

    holders = np.repeat(census.classes, graph.references.lengths)
    kinds, rows = distinct_rows(holders, graph.field_indexes)
    references = np.array([is_hit(*kind) for kind in kinds], bool)[rows]
    search, are_held = breadth_first(graph, references), np.zeros(len(graph), bool)
    are_held[search.order[: search.first_count]] = True
    are_suppressed = np.array(list(map(is_hit, range(len(census.class_names)))), bool)
    return Cut(references, are_held & ~are_suppressed[census.classes])
