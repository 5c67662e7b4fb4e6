"""The heavy call paths of a profile, as a tree from the roots down."""

from dataclasses import dataclass

import numpy as np

from tracesym.base.errors import UsageError
from tracesym.core.ragged import distinct_rows
from tracesym.model.profile import Profile, ValueType, require_profile
from tracesym.reports.grouping import function_of, group
from tracesym.reports.runtime_frames import as_reported

_MOST_LEVELS = 200


@dataclass(frozen=True)
class TreeNode:
    """One call path, which ends in the function `name`.

    self, total: the cost of the samples that end here, and of all the samples that pass here.
    children: the callees that are heavy enough to list, heaviest first.
    """

    name: str
    self: int
    total: int
    children: tuple["TreeNode", ...]


@dataclass(frozen=True)
class Tree:
    """The result of `tree`: the `total` of a `sample_type`, and its `roots`, heaviest first."""

    sample_type: ValueType
    total: int
    roots: tuple[TreeNode, ...]


def tree(
    profile: Profile,
    *,
    min_percent: float = 1,
    sample_type: str | None = None,
    charge_callers: bool = True,
    runtime_frames: bool = False,
) -> Tree:
    """Return the call paths that hold at least `min_percent` of the cost, down to 200 levels.

    `charge_callers` and `runtime_frames` have the same meanings as in `top`.
    """
    require_profile(profile)
    if not 0 <= min_percent <= 100:
        raise UsageError(f"the least share must be from 0 to 100 percent, not {min_percent}")
    profile = as_reported(profile, runtime_frames)
    names, stacks = group(profile, function_of, charge_callers)
    values, lengths = profile.column(sample_type), stacks.lengths
    least = np.abs(values).sum() * min_percent / 100
    rows = np.flatnonzero((values != 0) & (lengths > 0))
    parents = np.zeros(len(rows), np.int64)
    levels: list[list[tuple[int, ...]]] = []
    while len(rows) and (depth := len(levels) + 1) <= _MOST_LEVELS:
        paths, nodes = distinct_rows(parents, stacks.entries[stacks.offsets[rows + 1] - depth])
        is_leaf = lengths[rows] == depth
        sums = np.zeros((len(paths), 3), np.int64)
        its_values = values[rows]
        np.add.at(sums, nodes, np.column_stack([its_values * is_leaf, its_values, abs(its_values)]))
        is_heavy = sums[:, 2] >= least
        heavy = np.flatnonzero(is_heavy).tolist()
        levels.append([(node, *paths[node], *sums[node, :2].tolist()) for node in heavy])
        goes_on = is_heavy[nodes] & ~is_leaf
        rows, parents = rows[goes_on], nodes[goes_on]
    below: dict[int, list[TreeNode]] = {}
    for level in reversed(levels):
        children, below = below, {}
        for node, parent, name, own, total in level:
            made = TreeNode(names[name], own, total, _ranked(children.get(node, [])))
            below.setdefault(parent, []).append(made)
    roots = _ranked(below.get(0, []))
    return Tree(profile.sample_type(sample_type), profile.total(sample_type), roots)


def _ranked(nodes: list[TreeNode]) -> tuple[TreeNode, ...]:
    return tuple(sorted(nodes, key=lambda node: (-abs(node.total), node.name)))
