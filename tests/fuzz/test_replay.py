"""A few quick mutations of each parser's seeds, and any input on which fuzzing found a fault."""

import random
from pathlib import Path

import pytest

import tracesym
from tools.fuzz_targets import TARGETS, with_odd_field


def mutations(seeds, schema):
    generator = random.Random(0)
    for _ in range(40):
        data = bytearray(generator.choice(seeds))
        if schema:
            yield with_odd_field(bytes(data), schema, generator)
        for _ in range(generator.randint(1, 4)):
            data[generator.randrange(len(data))] = generator.randrange(256)
        yield bytes(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", TARGETS)
def test_any_input_gives_a_result_or_an_error_of_ours(name, tmp_path):
    target = TARGETS[name]
    found = [path.read_bytes() for path in Path(__file__).parent.glob(f"found/{name}-*")]
    outcomes = set()
    seeds = target.seeds(tmp_path)
    for data in (b"", *found, *seeds, *mutations(seeds, target.schema)):
        try:
            target.run(data, tmp_path)
            outcomes.add("result")
        except tracesym.TracesymError:
            outcomes.add("error")
    assert outcomes == {"result", "error"}
