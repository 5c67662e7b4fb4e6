"""Dominators and retainers, against ahat, Perfetto and programs of known truth."""

import csv
import gzip
import json
import random
from pathlib import Path

import pytest

import tracesym
from tests.support import perfetto
from tests.support.archives import zipped
from tests.support.data import ROOT, shared
from tests.support.graphs import graph_trace
from tests.support.made import totals
from tests.support.programs import program, run

DUMPS = "ahat/test-dump", "ahat/test-dump-base", "ahat/RI", "leakcanary/leak_service_binder"
EXAMPLE = ROOT / "examples/activity/dump.hprof.gz"


def random_graph(seed, count=120):
    generator = random.Random(seed)
    objects = {
        own: (
            generator.choice("ABCD"),
            generator.randint(1, 99),
            generator.choices(
                range(max(own - 9, 0), min(own + 9, count)), k=generator.randrange(4)
            ),
        )
        for own in range(1, count)
    }
    return graph_trace(objects, generator.sample(range(1, count), 6))


def fields_of(path):
    return [step.field for step in path.steps]


@pytest.mark.parametrize("name", DUMPS)
def test_every_objects_dominator_and_sizes_equal_ahats(name):
    (graph,) = tracesym.load(shared(f"public/java/{name}.hprof")).heap_graphs
    with gzip.open(shared(f"public/java/{name}.ahat.tsv.gz"), "rt") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    expected = {
        row["id"]: (
            row["idom"],
            int(row["self"]),
            int(row["retained"]),
            int(row["self_native"]) & ~1,
        )
        for row in rows
        if row["reachability"] in ("strong", "soft")
    }
    ids, tree = [f"{own:x}" for own in graph.ids.tolist()] + ["-"], graph.dominators
    assert len(graph) == len(rows)
    assert expected == {
        ids[n]: (
            ids[tree.immediate[n]],
            graph.sizes[n],
            tree.retained_sizes[n],
            graph.native_sizes[n],
        )
        for n in tree.reachable
    }


@pytest.mark.parametrize(
    "trace",
    [
        0,
        1,
        2,
        "java/perfetto/heap_graph_for_dominator_tree.pftrace",
        "upstream/heap_graph_native_size/trace.pftrace",
    ],
)
def test_dominators_equal_perfettos(trace):
    content = (
        random_graph(trace) if isinstance(trace, int) else shared(f"public/{trace}").read_bytes()
    )
    query = """select c.name, o.self_size, dominated_size_bytes, dominated_native_size_bytes,
        ifnull((select self_size from heap_graph_object where id = idom_id), -1)
        from heap_graph_dominator_tree join heap_graph_object o using (id)
        join heap_graph_class c on c.id = o.type_id"""
    (expected,) = perfetto.query(
        content, f"include perfetto module android.memory.heap_graph.dominator_tree; {query}"
    )
    (graph,) = tracesym.load(content).heap_graphs
    tree, sizes = graph.dominators, [*graph.sizes.tolist(), -1]
    ours = [
        (
            graph.classes[graph.class_indexes[n]].name,
            sizes[n],
            tree.retained_sizes[n],
            tree.retained_native_sizes[n],
            sizes[tree.immediate[n]],
        )
        for n in tree.reachable
    ]
    assert sorted(ours) == sorted(expected) != []


def test_a_shared_array_is_charged_to_neither_owner():
    objects = {1: ("App", 1, [2, 3]), 2: ("A", 2, [4]), 3: ("B", 4, [4]), 4: ("byte[]", 800, [])}
    result = tracesym.read(graph_trace(objects, [1]))
    assert totals(result.profile())["App [ROOT_JAVA_FRAME] A byte[]"] == 800
    assert totals(result.profile(tree="dominators"))["App [ROOT_JAVA_FRAME] byte[]"] == 800
    (array,) = tracesym.retainers(result, "byte[]").rows
    assert [[step.java_class for step in path.steps] for path in array.paths] == [
        ["App", "A", "byte[]"],
        ["App", "B", "byte[]"],
    ]


def test_a_long_list_is_folded_and_retained_once():
    count = 50_000
    objects = {n: ("Node", 16, [n + 1]) for n in range(1, count + 1)} | {count + 1: ("Tail", 8, [])}
    nodes, tail = tracesym.retainers(tracesym.read(graph_trace(objects, [1]))).rows
    assert (nodes.count, nodes.retained_bytes) == (count, 16 * count + 8)
    assert tail.paths[0].steps == (("Node", "", True), ("Node", "", False), ("Tail", "", False))


@pytest.mark.parametrize("names", ["AB", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"])
def test_a_long_chain_of_several_classes_is_folded_too(names):
    objects = {n: (names[n % len(names)], 16, [n + 1]) for n in range(1, 9999)} | {
        9999: ("Tail", 8, [])
    }
    (tail,) = tracesym.retainers(tracesym.read(graph_trace(objects, [1])), "Tail").rows
    assert len(tail.paths[0].steps) < 45 and any(step.is_repeated for step in tail.paths[0].steps)


def test_a_longer_path_shows_the_leak_that_the_shortest_hides(cli):
    arguments = (
        "retainers",
        shared("public/java/leakcanary/leak_service_binder.hprof"),
        "--class",
        "LeakyService",
    )
    (row,) = json.loads(cli(*arguments, "--json").out)["rows"]
    fields = [[step["field"] for step in path] for path in row["paths"]]
    assert (row["count"], row["retained_bytes"], fields[0]) == (3, 1114, ["service", ""])
    assert ["leakAllTheBinders", "array", "[]", "service", ""] in [path[-5:] for path in fields]
    assert "static com.example.leakcanary.LeakyService.leakAllTheBinders" in cli(*arguments).out


def test_a_map_renames_classes_and_fields():
    folder = shared("public/java/ahat")
    result = tracesym.read(folder / "test-dump.hprof", mappings=folder / "test-dump.map")
    stuff, chain = tracesym.retainers(result, ["DumpedStuff", "*StackSmasher"]).rows
    assert (stuff.retained_bytes, stuff.retained_native_bytes) == (241_137, 50_000)
    assert (chain.count, chain.retained_bytes) == (20_000, 240_000)
    assert {fields_of(path)[-2] for path in chain.paths} >= {"stackSmasher", "stackSmasherAdded"}


def test_a_reference_has_its_field():
    (graph,) = tracesym.load(EXAMPLE).heap_graphs
    (bus,) = [
        n
        for n in range(len(graph))
        if graph.classes[graph.class_indexes[n]].name.endswith("EventBus>")
    ]
    assert [reference.field for reference in graph.references_of(bus)] == [
        "com.example.EventBus.listeners"
    ]


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    """Of the example's program, after one to five visits to the screen that leaks."""
    folder = tmp_path_factory.mktemp("jvm")
    run(program("javac"), "-d", folder, *(ROOT / "examples/activity/src").rglob("*.java"))
    paths = [folder / f"{number}.hprof" for number in range(1, 6)]
    run(program("java"), "-cp", folder, "com.example.App", *paths)
    return paths


def test_ended_screens_that_are_strongly_held_are_leaks(cli, dumps):
    entries = tracesym.leaks(tracesym.read(dumps[2])).entries
    assert [(e.function, e.state, e.counts) for e in entries] == [
        ("com.example.DetailActivity", "destroyed", (3,)),
        ("com.example.Page", "detached", (1,)),
    ]
    assert fields_of(entries[0].paths[0])[-5:] == ["listeners", "elementData", "[]", "this$0", ""]
    assert cli("leaks", dumps[2], "--fail").code == 1
    Path("accepted").write_text("leak:EventBus.listeners\nleak:Page$\n")
    assert cli("leaks", dumps[2], "--fail", "--suppressions", "accepted").code == 0


def test_screens_that_pile_up_are_one_leak_with_their_history(dumps):
    result = tracesym.read(zipped({path.name: path.read_bytes() for path in dumps}))
    assert [(entry.function, entry.counts) for entry in tracesym.leaks(result).entries] == [
        ("com.example.DetailActivity", (1, 2, 3, 4, 5)),
        ("com.example.Page", (1, 1, 1, 1, 1)),
    ]


@pytest.mark.parametrize(
    ("counts", "code"), [([1, 2, 3, 4, 5], 1), ([2, 9, 9, 9, 9], 0), ([3, 3], 1)]
)
def test_a_trace_with_several_graphs_is_gated(cli, counts, code):
    def graph(count):
        views = dict.fromkeys(range(2, count + 2), ("View", 10, []))
        return {1: ("App", 8, list(views))} | views

    Path("t").write_bytes(
        b"".join(graph_trace(graph(n), [1], time=t * 10**9) for t, n in enumerate(counts, 1))
    )
    assert cli("leaks", "t", "--fail").code == code


def test_a_diff_says_what_grew_by_class(cli, dumps):
    outcome = cli("diff", dumps[0], dumps[2], "--max-increase", "1MB", "--tree", "dominators")
    heading, first = (line.split() for line in outcome.out.splitlines()[2:4])
    assert (outcome.code, heading[-1], first[:2], first[-1]) == (
        1,
        "class",
        ["+2.00", "MB"],
        "byte[]",
    )


@pytest.mark.parametrize(
    "command", ["to-pprof", "top", "to-folded", "flamegraph", "info", "doctor", "retainers"]
)
def test_every_command_takes_a_compressed_dump(cli, command):
    assert cli(command, EXAMPLE).code == 0


def test_symbolize_refuses_a_dump_and_says_what_to_use(cli):
    outcome = cli("symbolize", EXAMPLE, "-o", "out")
    assert (outcome.code, "to-pprof" in outcome.err) == (3, True)


@pytest.mark.parametrize("size", [7, 100, 4097])
def test_a_dump_reads_the_same_in_pieces_of_any_size(monkeypatch, size):
    content = shared("public/java/ahat/test-dump.hprof").read_bytes()
    monkeypatch.setattr("tracesym.inputs.hprof.scan._PIECE_BYTES", 1000 * size)
    found = tracesym.retainers(tracesym.read(content), limit=0)
    assert (found.reachable_objects, found.reachable_bytes) == (25_748 + 6, 1_759_556)


@pytest.mark.parametrize("share", [0.7, 0.9, 0.99999])
@pytest.mark.parametrize("packing", [bytes, gzip.compress])
def test_a_dump_that_is_cut_short_gives_what_is_whole_and_passes_no_gate(cli, share, packing):
    whole = gzip.decompress(EXAMPLE.read_bytes())
    Path("cut").write_bytes(packing(whole[: int(share * len(whole))]))
    outcome = cli("retainers", "cut", "--json")
    assert "cut short" in outcome.err and json.loads(outcome.out)["reachable_objects"] > 500
    assert cli("diff", "cut", "cut", "--max-increase", "5%").code == 1


def series(graphs):
    return tracesym.read(
        b"".join(graph_trace(graph, [1], time=t * 10**9) for t, graph in enumerate(graphs, 1))
    )


@pytest.mark.parametrize(("accepted", "passes"), [("Known", False), ("Known|Other", True)])
def test_a_suppression_covers_only_what_nothing_else_holds(accepted, passes):
    def graph(count):
        views = dict.fromkeys(range(5, count + 5), ("View", 10, []))
        holders = {2: ("Known", 8, list(views)), 3: ("Far", 8, [4]), 4: ("Other", 8, list(views))}
        return {1: ("App", 8, [2, 3])} | holders | views

    Path("accepted").write_text("".join(f"leak:{name}\n" for name in accepted.split("|")))
    found = tracesym.leaks(series(map(graph, range(1, 6))), suppressions="accepted")
    assert (found.gate.passed, found.suppressed) == (passes, 1)


def test_one_buffer_that_keeps_growing_is_a_leak():
    graphs = [{1: ("App", 8, [2]), 2: ("byte[]", n << 20, [])} for n in range(1, 6)]
    assert [entry.function for entry in tracesym.leaks(series(graphs)).entries] == ["byte[]"]


def test_the_path_of_the_heaviest_object_is_shown():
    objects = {1: ("App", 8, [2, 3, 4, 5]), 5: ("Rare", 8, [99]), 99: ("Item", 9999, [])}
    for own, name in zip((2, 3, 4), "ABC", strict=True):
        objects[own] = name, 8, [10 * own, 10 * own + 1]
        objects |= dict.fromkeys(objects[own][2], ("Item", 8, []))
    (row,) = tracesym.retainers(series([objects]), "Item").rows
    assert "Rare" in [path.steps[1].java_class for path in row.paths]


def test_a_folded_chain_has_its_own_fields():
    Path("M.java").write_text(
        "public class M { static class Node { Node next, other; Object end; } static class End {}"
        " static Node head; static void fill() { head = new Node(); Node at = head;"
        " for (int i = 0; i < 99; i++) at = at.next = new Node();"
        " (at.other = new Node()).end = new End(); }"
        " public static void main(String[] words) throws Exception { fill();"
        " java.lang.management.ManagementFactory.getPlatformMXBean("
        "com.sun.management.HotSpotDiagnosticMXBean.class).dumpHeap(words[0], true); } }"
    )
    run(program("javac"), "M.java")
    run(program("java"), "M", "m.hprof")
    (row,) = tracesym.retainers(tracesym.read("m.hprof"), "M$End").rows
    assert fields_of(row.paths[0])[-4:] == ["head", "next|other", "end", ""]


def test_two_dumps_cannot_show_growth_and_a_damaged_one_costs_only_itself(dumps):
    members = {path.name: path.read_bytes() for path in dumps[:2]}
    result = tracesym.read(zipped(members | {"cut.hprof": dumps[2].read_bytes()[:1000]}))
    found = tracesym.leaks(result)
    assert [notice.code for notice in found.notices] == ["too-few-dumps"]
    assert "cut.hprof" in found.faults[0].message
