"""Profiles of Java heap graphs: each live object under its shortest path from a root."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from tracesym.base import limits
from tracesym.base.phrases import Arguments
from tracesym.core.ragged import Ints, Ragged, sum_by_key
from tracesym.model.frames import Line
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.notices import as_comment
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Kind, Location, Profile, ProfileMapping, ValueType
from tracesym.model.recordings import id_of
from tracesym.model.trace import unix_time
from tracesym.profiles.draft import Draft, Plan, label_rows, notices_for, process_labels
from tracesym.profiles.dumps import chosen_dumps, graph_series, no_dump
from tracesym.profiles.selection import Choices
from tracesym.symbols.table import SymbolTable

_INCOMPLETE = "ERROR: INCOMPLETE GRAPH (try increasing buffer size)"
_DEEPER = "[deeper]"
_MAPPING = ProfileMapping("[java heap]", has_functions=True)
_NO_NODE = -1
_NAME_BITS = 32


class _Tree:
    """Paths of names. Objects, even of several graphs, share a node if they share a path."""

    def __init__(self) -> None:
        self.names: Numbering[str] = Numbering()
        self._nodes: dict[int, int] = {}
        """By parent and name, packed into one number."""

    def child(self, parent: int, name: str) -> int:
        return self._nodes.setdefault(parent << _NAME_BITS | self.names[name], len(self._nodes))

    def weigh(self, graph: HeapGraph, class_names: list[str]) -> tuple[Ints, NDArray[np.int64]]:
        """Nodes, which may repeat, and a count and a size for each."""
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
        """Each node's path of names, leaf first."""
        keys = np.fromiter(self._nodes, np.int64, len(self._nodes))
        parents, names = keys >> _NAME_BITS, keys.astype(np.int32)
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

    def _place(self, graph: HeapGraph, class_names: list[str]) -> NDArray[np.int64]:
        """Each object's node, found breadth first in the order that Perfetto uses."""
        names = np.array([self.names[name] for name in class_names], np.int64)[graph.class_indexes]
        nodes = np.full(len(graph), _NO_NODE)
        roots = sorted(graph.roots, key=lambda n: (graph.classes[graph.class_indexes[n]].name, n))
        level: Ints = np.array(roots, np.int64)
        nodes[level] = [self.child(_NO_NODE, self._name(graph, class_names, n)) for n in roots]
        for _ in range(limits.HEAP_GRAPH_DEPTH - 1):
            references = graph.references.take(level)
            unseen = np.flatnonzero(nodes[references.entries] == _NO_NODE)
            firsts = unseen[np.sort(np.unique(references.entries[unseen], return_index=True)[1])]
            parents = np.repeat(nodes[level], references.lengths)[firsts]
            level = references.entries[firsts]
            nodes[level] = self._children(parents, names[level])
        deep, anchors = _all_below(level, graph.references, is_seen=nodes != _NO_NODE)
        markers = self._children(nodes[anchors], np.full(len(anchors), self.names[_DEEPER]))
        nodes[deep] = self._children(markers, names[deep])
        return nodes

    def _children(self, parents: Ints, names: Ints) -> Ints:
        keys, places = np.unique(parents << _NAME_BITS | names, return_inverse=True)
        nodes = self._nodes
        children = [nodes.setdefault(key, len(nodes)) for key in keys.tolist()]
        return np.array(children, np.int64)[places]

    @staticmethod
    def _name(graph: HeapGraph, class_names: list[str], number: int) -> str:
        name = class_names[graph.class_indexes[number]]
        return f"{name} [{graph.roots[number]}]" if number in graph.roots else name


def _all_below(level: Ints, references: Ragged, is_seen: NDArray[np.bool_]) -> tuple[Ints, Ints]:
    """The unseen objects that a level leads to, and which of the level's each hangs from.

    This goes one object at a time, since a linked list has as many levels as objects.
    """
    queue = [(number, number) for number in level.tolist()]
    for number, anchor in queue:
        for target in references[number]:
            if not is_seen[target]:
                is_seen[target] = True
                queue.append((target, anchor))
    deep, anchors = np.array(queue[len(level) :], np.int64).reshape(-1, 2).T
    return deep, anchors


def plan(table: SymbolTable, choices: Choices) -> list[Plan]:
    every, since, plans = graph_series(table.trace, choices), choices.get("since"), []
    for label, chosen in chosen_dumps(every, table.trace, choices).items():
        name, arguments = "java-heap", Arguments(kind=Kind.JAVA_HEAP)
        if label:
            name, arguments["dump"] = f"{name}.dump{label}", label
        pairs = [(its.dumps[n - 1], its.dumps[since - 1] if since else None) for its, n in chosen]
        plans.append(Plan(arguments, partial(_draft, name, pairs, table)))
    if not plans:
        raise no_dump(every, table.trace, choices)
    return plans


def _draft(name: str, pairs: list[tuple[HeapGraph, HeapGraph | None]], table: SymbolTable) -> Draft:
    tree = _Tree()

    def weigh(graph: HeapGraph, sign: int) -> tuple[Ints, NDArray[np.int64]]:
        names = [table.java.class_name(graph, listed) or "[unknown]" for listed in graph.classes]
        nodes, values = tree.weigh(graph, names)
        return nodes, sign * values

    totals = []
    for graph, base in pairs:
        nodes, values = zip(weigh(graph, 1), *[weigh(base, -1)] if base else [], strict=True)
        distinct, sums = sum_by_key(np.concatenate(nodes), np.concatenate(values))
        totals.append((distinct[sums.any(axis=1)], sums[sums.any(axis=1)]))
    stacks = tree.stacks(np.concatenate([distinct for distinct, _ in totals]))
    names = list(tree.names)
    used = [names[index] for index in stacks.compact(len(names)).tolist()]
    processes = [table.trace.process_by_id[id_of(graph)] for graph, _ in pairs]
    notices = notices_for(table.trace, processes)
    comments = tuple(map(as_comment, notices))
    if _DEEPER in used:
        comments += (f"Past {limits.HEAP_GRAPH_DEPTH} references, objects are summed by class.",)
    profile = Profile(
        name=name,
        kind=Kind.JAVA_HEAP,
        sample_types=(ValueType("objects", "count"), ValueType("space", "bytes")),
        default_sample_type="space",
        mappings=[_MAPPING],
        locations=[Location(_MAPPING, 0, (Line(name),)) for name in used],
        stacks=stacks,
        values=np.concatenate([sums for _, sums in totals]),
        label_sets=[process_labels(process) for process in processes],
        label_rows=label_rows([len(distinct) for distinct, _ in totals]),
        time_nanos=unix_time(table.trace, max(graph.time for graph, _ in pairs)),
        comments=comments,
        notices=notices,
    )
    return Draft.of_finished(profile)
