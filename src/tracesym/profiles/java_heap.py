"""Profiles of Java heap graphs: each live object under its shortest path from a root."""

from collections import defaultdict
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tracesym.base import limits
from tracesym.model.frames import Line
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Kind, Location, Profile, ProfileMapping, ValueType
from tracesym.model.ragged import Ints, Ragged, sum_by_key
from tracesym.model.recordings import HeapGraph, ProcessId, id_of
from tracesym.profiles.finish import Assembler, label_rows, process_labels
from tracesym.profiles.selection import Plan, Selection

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
        return np.array([nodes.setdefault(key, len(nodes)) for key in keys.tolist()], np.int64)[
            places
        ]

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


def plan(assembler: Assembler, selection: Selection) -> list[Plan]:
    trace = assembler.trace
    by_process: dict[tuple[int, int], list[HeapGraph]] = defaultdict(list)
    for graph in sorted(trace.heap_graphs, key=lambda graph: graph.time):
        by_process[graph.machine_id, graph.pid].append(graph)
    processes = selection.among(
        [trace.process_by_id[ProcessId(*key)] for key in by_process], "heap graph"
    )
    series = [by_process[process.machine_id, process.pid] for process in processes]
    chosen: dict[int | None, list[tuple[HeapGraph, HeapGraph | None]]] = defaultdict(list)
    for graphs in series:
        for number in selection.dump_numbers((each.time for each in graphs), trace.start_time):
            base = graphs[selection.since - 1] if selection.since else None
            chosen[None if selection.dump == "last" else number].append((graphs[number - 1], base))
    if not chosen:
        raise selection.no_dump([each.time for each in max(series, key=len)], trace.start_time)
    return [
        Plan(
            "--kind java-heap" + f" --dump {label}" * bool(label),
            partial(_profile, "java-heap" + f".dump{label}" * bool(label), pairs, assembler),
        )
        for label, pairs in sorted(chosen.items())
    ]


def _profile(
    name: str, pairs: list[tuple[HeapGraph, HeapGraph | None]], assembler: Assembler
) -> Profile:
    tree = _Tree()

    def weigh(graph: HeapGraph, sign: int) -> tuple[Ints, NDArray[np.int64]]:
        names = [
            assembler.deobfuscator.class_name(graph, each) or "[unknown]" for each in graph.classes
        ]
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
    processes = [assembler.trace.process_by_id[id_of(graph)] for graph, _ in pairs]
    comments = assembler.comments(processes)
    if _DEEPER in used:
        comments += (f"Past {limits.HEAP_GRAPH_DEPTH} references, objects are summed by class.",)
    return Profile(
        name=name,
        kind=Kind.JAVA_HEAP,
        sample_types=(ValueType("objects", "count"), ValueType("space", "bytes")),
        default_sample_type="space",
        mappings=[_MAPPING],
        locations=[Location(_MAPPING, 0, (Line(each),)) for each in used],
        stacks=stacks,
        values=np.concatenate([sums for _, sums in totals]),
        label_sets=[process_labels(process) for process in processes],
        label_rows=label_rows([len(distinct) for distinct, _ in totals]),
        time_nanos=assembler.unix_time(max(graph.time for graph, _ in pairs)),
        comments=comments,
    )
