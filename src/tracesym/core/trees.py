# cython: wraparound=False
"""Loops over a graph's spanning trees. `order` lists the vertices, each after its parent.

A root vertex has the parent -1.
"""

from tracesym.core.id_map import IdMap

_UINT64 = 0xFFFFFFFFFFFFFFFF
_GOLDEN_RATIO = 0x9E3779B97F4A7C15
_KIND_FACTOR = 1 << 32
_LONGEST_PERIOD, _PLAIN_DEPTH = 4, 12


def spread(
    offsets: memoryview,
    targets: memoryview,
    costs: memoryview,
    most: int,
    order: memoryview,
    count: int,
    parents: memoryview,
    edges: memoryview,
) -> int:
    """Continue a breadth-first search that has reached `count` vertices. Return the new count.

    Follow only the edges that cost at most `most`. An unreached vertex has the parent -2.
    """
    position = 0
    while position < count:
        vertex = order[position]
        position += 1
        for edge in range(offsets[vertex], offsets[vertex + 1]):
            target = targets[edge]
            if parents[target] == -2 and costs[edge] <= most:
                parents[target], edges[target], order[count] = vertex, edge, target
                count += 1
    return count


def add_up(order: memoryview, parents: memoryview, totals: memoryview) -> None:
    """Add the totals of each vertex's descendants to the vertex's own total."""
    for position in range(len(order) - 1, -1, -1):
        vertex = order[position]
        if parents[vertex] >= 0:
            totals[parents[vertex]] += totals[vertex]


def place(
    order: memoryview, parents: memoryview, counts: memoryview, starts: memoryview, free: memoryview
) -> None:
    """Number a tree in preorder. The subtree of `v` gets `counts[v]` numbers from `starts[v]`."""
    free_at_top = 0
    for position in range(len(order)):
        vertex = order[position]
        parent = parents[vertex]
        if parent < 0:
            starts[vertex] = free_at_top
            free_at_top += counts[vertex]
        else:
            starts[vertex] = free[parent]
            free[parent] += counts[vertex]
        free[vertex] = starts[vertex] + 1


def number_paths(
    order: memoryview,
    parents: memoryview,
    names: memoryview,
    paths: IdMap,
    deepest: int,
    deeper: int,
    depths: memoryview,
    holders: memoryview,
    nodes: memoryview,
) -> None:
    """Merge the tree vertices that have the same sequence of names from the root into one node.

    `paths` numbers the nodes by parent node and name. Vertices at depth `deepest` or more go under
    one placeholder node, named `deeper`, below their ancestor at depth `deepest - 1`.
    """
    for position in range(len(order)):
        vertex = order[position]
        parent, holder = parents[vertex], -1
        if parent >= 0:
            depths[vertex], holder = depths[parent] + 1, nodes[parent]
            if depths[vertex] == deepest:
                holder = paths.number((holder + 1) << 32 | deeper)
            elif depths[vertex] > deepest:
                holder = holders[parent]
        holders[vertex] = holder
        nodes[vertex] = paths.number((holder + 1) << 32 | names[vertex])


def fold_chains(
    order: memoryview,
    parents: memoryview,
    kinds: memoryview,
    labels: memoryview,
    depths: memoryview,
    heads: memoryview,
    shapes: memoryview,
) -> None:
    """Fold a tree's repeating chains, such as linked lists, into the first vertex of each chain.

    `labels[v]` labels the edge into `v`. Set `heads[v]` to the ancestor that `v` repeats, or to
    `v`. Set `shapes[v]` to a hash of the path from the root to `v`, after folding.
    """
    for position in range(len(order)):
        vertex = order[position]
        parent, head, shape = parents[vertex], vertex, 0
        if parent >= 0:
            depths[vertex], shape = depths[parent] + 1, shapes[parent]
            above = heads[parent]
            if kinds[above] == kinds[vertex]:
                head = above
            for _ in range(_LONGEST_PERIOD if depths[vertex] > _PLAIN_DEPTH else 0):
                if head != vertex or parents[above] < 0:
                    break
                above = heads[parents[above]]
                if kinds[above] == kinds[vertex] and labels[above] == labels[vertex]:
                    head = above
        step = (kinds[vertex] + 1) * _KIND_FACTOR + labels[vertex] + 8
        shape = ((shape + step) * _GOLDEN_RATIO) & _UINT64
        heads[vertex] = head
        shapes[vertex] = shape ^ shape >> 29 if head == vertex else shapes[head]


def invert(
    offsets: memoryview, targets: memoryview, places: memoryview, found: memoryview, by_edge: bool
) -> None:
    """List the edges into each vertex: their indexes if `by_edge`, and otherwise their sources.

    `places` has two more items than there are vertices, all 0. It ends as the lists' offsets.
    """
    for edge in range(len(targets)):
        places[targets[edge] + 2] += 1
    for vertex in range(2, len(places)):
        places[vertex] += places[vertex - 1]
    for vertex in range(len(offsets) - 1):
        for edge in range(offsets[vertex], offsets[vertex + 1]):
            found[places[targets[edge] + 1]] = edge if by_edge else vertex
            places[targets[edge] + 1] += 1


def inherit(order: memoryview, parents: memoryview, values: memoryview, is_top_first: bool) -> None:
    """Pass values down to the vertices whose value is -1, or with `is_top_first` to all."""
    for position in range(len(order)):
        vertex = order[position]
        parent = parents[vertex]
        if parent >= 0 and values[parent] >= 0 and (is_top_first or values[vertex] < 0):
            values[vertex] = values[parent]


def count_below(order: memoryview, parents: memoryview, counts: memoryview) -> None:
    """Add the counts of each vertex's descendants to its own. This is `add_up` for 32 bits."""
    for position in range(len(order) - 1, -1, -1):
        vertex = order[position]
        if parents[vertex] >= 0:
            counts[parents[vertex]] += counts[vertex]
