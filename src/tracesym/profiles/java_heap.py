"""Profiles of Java heaps. An object's stack is its shortest path from a root, or its dominators."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from tracesym.base import limits
from tracesym.base.phrases import Arguments
from tracesym.core import trees
from tracesym.core.id_map import IdMap
from tracesym.core.ragged import Ints, Ragged, any_in_rows, sum_by_key
from tracesym.model.frames import Line
from tracesym.model.heap_graph import HeapGraph, transient
from tracesym.model.heap_search import breadth_first
from tracesym.model.kinds import Kind
from tracesym.model.numbering import Numbering
from tracesym.model.profile import (
    JAVA_HEAP_PATH,
    JAVA_HEAP_TYPES,
    Location,
    Profile,
    ProfileMapping,
)
from tracesym.model.provenance import Provenance
from tracesym.model.recordings import id_of
from tracesym.model.trace import unix_time
from tracesym.profiles.draft import Draft, Plan, label_rows, notices_for, process_labels
from tracesym.profiles.dumps import chosen_dumps, graph_series, no_dump
from tracesym.profiles.selection import Choices
from tracesym.symbols.table import SymbolTable

_INCOMPLETE = "ERROR: INCOMPLETE GRAPH (try increasing buffer size)"
_DEEPER = "[deeper]"
_MAPPING = ProfileMapping(JAVA_HEAP_PATH, has_functions=True)
_NO_NODE = -1
_NAME_BITS = 32


class _Tree:
    """A prefix tree of Java reference paths, by class name. Several heap dumps can share it."""

    def __init__(self, is_by_dominators: bool) -> None:
        self._is_by_dominators = is_by_dominators
        self.names: Numbering[str] = Numbering()
        self._nodes = IdMap()
        """The tree's node numbers, keyed by parent and name, packed as in `number_paths`."""

    def child(self, parent: int, name: str) -> int:
        return self._nodes.number((parent + 1) << _NAME_BITS | self.names[name])

    def weigh(self, graph: HeapGraph, class_names: list[str]) -> tuple[Ints, NDArray[np.int64]]:
        """Return a tree node, a count and a size for each live Java object. Nodes may repeat."""
        if not graph.roots and not graph.is_complete:
            return np.array([self.child(_NO_NODE, _INCOMPLETE)]), np.ones((1, 2), np.int64)
        nodes = self._place(graph, class_names)
        is_live = nodes != _NO_NODE
        owners = np.flatnonzero(is_live & (graph.native_sizes != 0)).tolist()
        natives = [
            self.child(int(nodes[number]), f"[native] {self._name(graph, class_names, number)}")
            for number in owners
        ]
        sizes = np.concatenate((graph.sizes[is_live], graph.native_sizes[owners]))
        every = np.concatenate((nodes[is_live], np.array(natives, np.int64)))
        return every, np.column_stack((np.ones_like(sizes), sizes))

    def stacks(self, nodes: Ints) -> Ragged:
        """Return the class names on the path from each tree node to its root, leaf first."""
        keys = self._nodes.ids().view(np.int64)
        parents, names = (keys >> _NAME_BITS) - 1, keys.astype(np.int32)
        levels, rows = [], np.arange(len(nodes))
        lengths = np.zeros(len(nodes), np.int64)
        while len(rows):
            levels.append((rows, names[nodes]))
            lengths[rows] += 1
            nodes = parents[nodes]
            rows, nodes = rows[nodes != _NO_NODE], nodes[nodes != _NO_NODE]
        stacks = Ragged.from_lengths(lengths, np.empty(lengths.sum(), np.int32))
        for depth, (rows, level) in enumerate(levels):
            stacks.entries[stacks.offsets[rows] + depth] = level
        return stacks

    def _place(self, graph: HeapGraph, class_names: list[str]) -> Ints:
        """Return each Java object's node in the tree of reference paths, adding nodes as needed."""
        names = np.array([self.names[name] for name in class_names], np.int32)[graph.class_indexes]
        names[list(graph.roots)] = [
            self.names[self._name(graph, class_names, root)] for root in graph.roots
        ]
        if self._is_by_dominators:
            order, parents = graph.dominators.reachable, graph.dominators.immediate
        else:
            order, parents, *_ = breadth_first(graph)
        nodes = np.full(len(graph), _NO_NODE, np.int32)
        depths, holders = np.zeros((2, len(graph)), np.int32)
        folding = limits.HEAP_GRAPH_DEPTH, self.names[_DEEPER]
        outputs = depths.data, holders.data, nodes.data
        trees.number_paths(order.data, parents.data, names.data, self._nodes, *folding, *outputs)
        return nodes

    @staticmethod
    def _name(graph: HeapGraph, class_names: list[str], number: int) -> str:
        name = class_names[graph.class_indexes[number]]
        return f"{name} [{graph.roots[number]}]" if number in graph.roots else name


def plan(table: SymbolTable, choices: Choices) -> list[Plan]:
    every, since, plans = graph_series(table.trace, choices), choices.get("since"), []
    for label, chosen in chosen_dumps(every, table.trace, choices).items():
        name, arguments = "java-heap", Arguments(kind=Kind.JAVA_HEAP)
        if label:
            name, arguments["dump"] = f"{name}.dump{label}", label
        pairs = [(its.dumps[n - 1], its.dumps[since - 1] if since else None) for its, n in chosen]
        owners = [process_labels(series.process) for series, _ in chosen]
        plans.append(Plan(arguments, partial(_draft, name, pairs, table, choices), owners))
    if not plans:
        raise no_dump(every, table.trace, choices)
    return plans


def _draft(
    name: str,
    pairs: list[tuple[HeapGraph, HeapGraph | None]],
    table: SymbolTable,
    choices: Choices,
) -> Draft:
    tree = _Tree(is_by_dominators=choices.get("tree") == "dominators")

    def weigh(graph: HeapGraph, sign: int) -> tuple[Ints, NDArray[np.int64]]:
        names = table.java.class_names(graph)
        nodes, values = tree.weigh(transient(graph), names)
        return nodes, sign * values

    totals = []
    for graph, base in pairs:
        nodes, values = zip(weigh(graph, 1), *[weigh(base, -1)] if base else [], strict=True)
        distinct, sums = sum_by_key(np.concatenate(nodes), np.concatenate(values))
        has_values = any_in_rows(sums)
        totals.append((distinct[has_values], sums[has_values]))
    stacks = tree.stacks(np.concatenate([distinct for distinct, _ in totals]))
    names = list(tree.names)
    used = [names[index] for index in stacks.compact(len(names)).tolist()]
    processes = [table.trace.process_by_id[id_of(graph)] for graph, _ in pairs]
    label_sets = [process_labels(process) for process in processes]
    comments = []
    if _DEEPER in used:
        comments.append(f"Past {limits.HEAP_GRAPH_DEPTH} references, objects are summed by class.")
    profile = Profile(
        name=name,
        kind=Kind.JAVA_HEAP,
        sample_types=JAVA_HEAP_TYPES,
        default_sample_type="space",
        mappings=[_MAPPING],
        locations=[Location(_MAPPING, 0, (Line(name),)) for name in used],
        stacks=stacks,
        values=np.concatenate([sums for _, sums in totals]),
        label_sets=label_sets,
        label_rows=label_rows([len(distinct) for distinct, _ in totals]),
        time_nanos=unix_time(table.trace, max(graph.time for graph, _ in pairs)),
        comments=tuple(comments),
        notices=notices_for(table.trace, [Kind.JAVA_HEAP], choices),
        provenance=Provenance(is_difference=bool(choices.get("since"))),
    )
    return Draft.of_finished(profile)
