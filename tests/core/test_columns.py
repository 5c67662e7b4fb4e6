"""The bulk routines against plain versions of themselves."""

import pickle
import random

import numpy as np
import pytest

from tracesym._proto import packets_pb2 as pb
from tracesym._proto import pprof_pb2
from tracesym.core import encode
from tracesym.core.columns import Messages
from tracesym.core.cursor import Cursor
from tracesym.core.id_map import IdMap
from tracesym.core.ragged import Ragged, first_of_each, sum_by_key


@pytest.fixture(params=range(5))
def generator(request):
    return random.Random(request.param)


def numbers(generator, count):
    return [
        generator.getrandbits(generator.choice([1, 7, 8, 14, 35, 63, 64])) for _ in range(count)
    ]


def test_varints_agree_with_protobuf(generator):
    values = numbers(generator, 500)
    expected = b"".join(pb.Callstack(iid=value).SerializeToString()[1:] for value in values)
    column = Ragged(np.array([0, len(values)]), np.array(values, np.uint64))
    assert encode.varints(column).entries.tobytes() == expected
    cursor = Cursor(expected)
    assert [cursor.varint() for _ in values] == values


def test_absent_fields_do_not_shift_columns(generator):
    messages = [
        pb.Callstack(
            iid=generator.choice([None, *numbers(generator, 1)]),
            frame_ids=numbers(generator, generator.randrange(9)),
        )
        for _ in range(200)
    ]
    holder = pb.InternedData(callstacks=[message.SerializeToString() for message in messages])
    columns = Messages(holder.SerializeToString(), pb.InternedData).inner(
        "callstacks", pb.Callstack
    )
    assert columns.single("iid").tolist() == [message.iid for message in messages]
    assert columns.present("iid").tolist() == [message.HasField("iid") for message in messages]
    assert list(columns.repeated("frame_ids")) == [message.frame_ids for message in messages]


def test_stacks_agree_with_lists(generator, monkeypatch):
    monkeypatch.setattr("tracesym.core.ragged._BLOCK_ENTRIES", 16)
    lists = [generator.choices([0, 3, 4], k=generator.randrange(5)) for _ in range(200)]
    stacks = Ragged.from_lists(lists)
    rows = generator.choices(range(200), k=300)
    assert list(stacks.take(np.array(rows))) == [lists[row] for row in rows]
    assert stacks.first_equal_rows().tolist() == [lists.index(stack) for stack in lists]
    assert stacks.sums(stacks.entries).tolist() == [sum(stack) for stack in lists]
    weights = [
        sum(row * stack.count(entry) for row, stack in enumerate(lists)) for entry in range(5)
    ]
    assert stacks.entry_weights(np.arange(200), 5).tolist() == weights
    assert stacks.compact(5).tolist() == [0, 3, 4]
    assert list(stacks) == [[[0, 3, 4].index(entry) for entry in stack] for stack in lists]


@pytest.mark.parametrize("bits", [3, 20, 64])
def test_the_first_of_each_distinct_row(generator, bits):
    pool = [generator.getrandbits(bits) for _ in range(6)]
    table = [tuple(generator.choices(pool, k=3)) for _ in range(200)]
    firsts, rows = first_of_each(*np.array(table, np.uint64).T)
    assert firsts.tolist() == [table.index(row) for row in sorted(set(table))]
    assert [table[first] for first in firsts[rows]] == table


def test_sum_by_key(generator):
    keys = generator.choices(range(9), k=50)
    distinct, sums = sum_by_key(np.array(keys), np.arange(50)[:, None])
    expected = {key: sum(i for i, each in enumerate(keys) if each == key) for key in set(keys)}
    assert dict(zip(distinct.tolist(), sums[:, 0].tolist(), strict=True)) == expected


def test_an_id_map_agrees_with_a_dict(generator):
    ids, expected = IdMap(), {}
    pool = [*range(300), *numbers(generator, 300)]
    for _ in range(20):
        keys, indexes = generator.choices(pool, k=30), generator.choices(range(99), k=30)
        ids.update(np.array(keys, np.uint64), np.array(indexes))
        expected.update(zip(keys, indexes, strict=True))
    for copy in (ids, pickle.loads(pickle.dumps(ids))):
        assert copy.lookup(np.array(pool, np.uint64)).tolist() == [
            expected.get(k, -1) for k in pool
        ]
    distinct = list(dict.fromkeys(pool))
    assert IdMap().numbers(np.array(pool, np.uint64)).tolist() == list(map(distinct.index, pool))


def test_a_pprof_sample_may_have_ids_of_any_length(generator):
    stacks = [
        [generator.getrandbits(generator.randint(1, 30)) for _ in range(60)] for _ in range(9)
    ]
    values = [[generator.getrandbits(7 * row), -row, 2**63 - 1] for row in range(9)]
    labels = [pprof_pb2.Sample(label=[{"key": 1}] * count) for count in (0, 50)]
    encoded = encode.given([sample.SerializeToString() for sample in labels])
    written = encode.samples(Ragged.from_lists(stacks), np.array(values), encoded, np.arange(9) % 2)
    samples = pprof_pb2.Profile.FromString(written).sample
    assert [[n - 1 for n in sample.location_id] for sample in samples] == stacks
    assert [sample.value for sample in samples] == values
    assert [len(sample.label) for sample in samples] == [0, 50] * 4 + [0]
