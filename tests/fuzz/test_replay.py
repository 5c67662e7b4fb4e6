"""The inputs on which fuzzing found faults, and a few quick mutations of each seed."""

import random
from contextlib import suppress
from pathlib import Path

import pytest

import tracesym
from tools.fuzz_targets import TARGETS

FOUND = sorted((Path(__file__).parent / "found").iterdir())
pytestmark = pytest.mark.filterwarnings("error")


def is_refused(target, data, scratch):
    """Any other error fails the test."""
    with suppress(tracesym.TracesymError):
        TARGETS[target].run(data, scratch)
        return False
    return True


@pytest.mark.parametrize("path", FOUND, ids=lambda path: path.name)
def test_a_fault_that_was_found_stays_fixed(path, tmp_path):
    is_refused(path.name.partition("-")[0], path.read_bytes(), tmp_path)


@pytest.mark.parametrize("target", TARGETS)
def test_mutated_seeds_give_a_result_or_a_clear_error(target, tmp_path):
    generator, seeds = random.Random(0), TARGETS[target].seeds(tmp_path)
    for _ in range(40):
        data = bytearray(generator.choice(seeds))
        for _ in range(generator.randint(1, 4)):
            data[generator.randrange(len(data))] = generator.randrange(256)
        is_refused(target, bytes(data), tmp_path)
    assert is_refused(target, b"", tmp_path)
