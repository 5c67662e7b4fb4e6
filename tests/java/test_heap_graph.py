import random
from collections import Counter

import pytest

import tracesym
from tests.support.graphs import graph_trace
from tests.support.made import totals
from tests.support.pprof import Pprof

WEAK, SOFT = 9, 8


def tree(*traces, **choices):
    return tracesym.symbolize(tracesym.load(b"".join(traces))).profile(**choices)


def plain_tree(objects, roots):
    paths = {root: f"{objects[root][0]} [ROOT_JAVA_FRAME]" for root in roots}
    mentions = list(dict.fromkeys(n for own, (_, _, refs) in objects.items() for n in (own, *refs)))
    queue = sorted(roots, key=lambda root: (objects[root][0], mentions.index(root)))
    for parent in queue:
        for child in sorted(filter(None, objects[parent][2]), key=mentions.index):
            if child not in paths:
                paths[child] = f"{paths[parent]} {objects[child][0]}"
                queue.append(child)
    sizes = Counter()
    for number, path in paths.items():
        sizes[path] += objects[number][1]
    return sizes


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_random_graphs_give_the_tree_of_a_plain_search(seed, packed):
    generator = random.Random(seed)
    ids = generator.sample(range(1, 2**40), 150)
    objects = {
        each: (
            generator.choice("ABC"),
            generator.randint(1, 99),
            generator.choices([0, *ids], k=generator.randrange(4)),
        )
        for each in ids
    }
    roots = generator.sample(ids, 5)
    assert totals(tree(graph_trace(objects, roots, packed=packed))) == plain_tree(objects, roots)


@pytest.mark.parametrize(("kind", "is_kept"), [(WEAK, False), (SOFT, True)])
def test_a_weak_reference_keeps_nothing_alive_though_its_fields_are_inherited(kind, is_kept):
    objects = {1: ("Ref", 1, [2, 3]), 2: ("Queue", 2, []), 3: ("Target", 4, [])}
    types = {"Ref": {"kind": kind, "reference_field_id": [1], "superclass_id": 99}}
    extra = {
        "types": [{"id": 99, "reference_field_id": [2]}],
        "field_names": [
            {"iid": 1, "str": b"Queue Ref.queue"},
            {"iid": 2, "str": b"java.lang.Object java.lang.ref.Reference.referent"},
        ],
    }
    assert tree(graph_trace(objects, [1], types=types, extra=extra)).total() == 3 + 4 * is_kept


def test_a_long_linked_list_stays_small():
    count = 100_000
    profile = tree(graph_trace({n: ("Node", 16, [n + 1]) for n in range(1, count + 1)}, [1]))
    assert (profile.total("objects"), profile.total()) == (count, 16 * count)
    assert len(profile.stacks.entries) < 10_000
    assert "summed by class" in Pprof(profile).comments[0]


def test_a_later_dump_less_an_earlier():
    first = graph_trace({1: ("App", 8, [2]), 2: ("View", 100, [])}, [1], time=10)
    second = graph_trace(
        {7: ("App", 8, [8, 9]), 8: ("View", 100, []), 9: ("View", 50, [])}, [7], time=20
    )
    assert tree(first, second, dump=1).total() == 108
    assert totals(tree(first, second, since=1)) == {"App [ROOT_JAVA_FRAME] View": 50}


def test_a_graph_cut_off_before_its_roots():
    trace = graph_trace({1: ("A", 8, [])}, [], extra={"continued": True})
    assert list(totals(tree(trace))) == ["ERROR: INCOMPLETE GRAPH (try increasing buffer size)"]
    assert tracesym.load(trace).notices[0].code == "heap-graph-incomplete"
