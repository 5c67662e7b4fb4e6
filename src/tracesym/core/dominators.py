# cython: wraparound=False
"""Dominators, by Lengauer and Tarjan's "A fast algorithm for finding dominators" (1979).

This is the paper's simple variant, with loops instead of recursion. The algorithm identifies a
vertex by its depth-first search number, and the start vertex is 0.
"""

import numpy as np

from tracesym.core.ragged import Ints, Ragged, columns_of

_NONE = -1


def dominator_tree(successors: Ragged, predecessors: Ragged, roots: Ints) -> tuple[Ints, Ints]:
    """Return the reachable vertices, dominators first, and each vertex's immediate dominator.

    `predecessors` must be 32-bit. The roots are children of a virtual start vertex. A vertex
    with no other dominator gets -1.
    """
    finder = _Finder(len(successors))
    finder.search(*columns_of(successors), roots.astype(np.int32).data)
    is_root = np.zeros(len(successors), np.uint8)
    is_root[roots] = True
    finder.find(predecessors.offsets.data, predecessors.entries.data, is_root.data)
    order, idoms = np.asarray(finder.vertex)[: finder.count], np.asarray(finder.dom)[: finder.count]
    dominators = np.full(len(successors), _NONE, np.int32)
    dominators[order[1:]] = order[idoms[1:]]
    return order[1:], dominators


class _Finder:
    def __init__(self, size: int) -> None:
        self.count = 1
        self._number = np.full(size, _NONE, np.int32).data
        self.vertex = np.full(size + 1, _NONE, np.int32).data
        self.dom = np.zeros(size + 1, np.int32).data
        self._parent = np.zeros(size + 1, np.int32).data
        self._semi = np.arange(size + 1, dtype=np.int32).data
        self._label = np.arange(size + 1, dtype=np.int32).data
        self._ancestor = np.full(size + 1, _NONE, np.int32).data
        self._stack = np.zeros(size + 1, np.int32).data

    def search(self, offsets: memoryview, targets: memoryview, roots: memoryview) -> None:
        """Number the vertices in depth-first order: step 1 of Lengauer and Tarjan's algorithm."""
        edges_taken = self._stack
        for index in range(len(roots)):
            current = self._reach(roots[index], 0)
            while current:
                vertex = self.vertex[current]
                edge = offsets[vertex] + edges_taken[current]
                if edge == offsets[vertex + 1]:
                    current = self._parent[current]
                else:
                    edges_taken[current] += 1
                    current = self._reach(targets[edge], current)

    def _reach(self, vertex: int, parent: int) -> int:
        """Give a new vertex its depth-first number and return it. If not new, return `parent`."""
        if self._number[vertex] != _NONE:
            return parent
        number = self.count
        self._number[vertex], self.vertex[number], self._parent[number] = number, vertex, parent
        self.count += 1
        return number

    def find(self, offsets: memoryview, sources: memoryview, is_root: memoryview) -> None:
        semi, dom = self._semi, self.dom
        buckets = np.full(self.count, _NONE, np.int32).data
        next_in_bucket = np.full(self.count, _NONE, np.int32).data
        for w in range(self.count - 1, 0, -1):
            # Step 2: compute the semidominator.
            vertex, parent = self.vertex[w], self._parent[w]
            if is_root[vertex]:
                semi[w] = 0
            for edge in range(offsets[vertex], offsets[vertex + 1]):
                v = self._number[sources[edge]]
                if v != _NONE:
                    semi[w] = min(semi[w], semi[self._evaluate(v)])
            next_in_bucket[w], buckets[semi[w]] = buckets[semi[w]], w
            self._ancestor[w] = parent
            # Step 3: implicitly define the immediate dominator of each vertex in the bucket.
            v = buckets[parent]
            while v != _NONE:
                u = self._evaluate(v)
                dom[v] = u if semi[u] < semi[v] else parent
                v = next_in_bucket[v]
            buckets[parent] = _NONE
        # Step 4: explicitly define the immediate dominator of each vertex.
        for w in range(1, self.count):
            if dom[w] != semi[w]:
                dom[w] = dom[dom[w]]

    def _evaluate(self, v: int) -> int:
        """Compress the path above `v`, and return its vertex of least semidominator (EVAL)."""
        if self._ancestor[v] == _NONE:
            return v
        depth, above = 0, v
        while self._ancestor[self._ancestor[above]] != _NONE:
            self._stack[depth] = above
            depth += 1
            above = self._ancestor[above]
        while depth:
            depth -= 1
            below = self._stack[depth]
            above = self._ancestor[below]
            if self._semi[self._label[above]] < self._semi[self._label[below]]:
                self._label[below] = self._label[above]
            self._ancestor[below] = self._ancestor[above]
        return self._label[v]
