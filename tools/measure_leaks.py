"""Measure the hits and false alarms of `leaks`, on made traces sampled as heapprofd samples."""

import argparse
from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

import tracesym

INTERVAL = 4096
SIZES = (10, 30, 100, 1000)
"""In samples: what a stack holds at its largest."""

Counts = NDArray[np.int64]
Workload = Callable[[np.random.Generator, int, int], tuple[Counts, Counts]]
"""From a size and a number of dumps: the samples allocated and freed before each dump."""


def leak(random: np.random.Generator, size: int, dumps: int) -> tuple[Counts, Counts]:
    return random.poisson(size / dumps, dumps), np.zeros(dumps, np.int64)


def busy_leak(random: np.random.Generator, size: int, dumps: int) -> tuple[Counts, Counts]:
    """The same stack also holds a tenth as much that comes and goes."""
    allocated, freed = pool(random, size // 10, dumps)
    return allocated + leak(random, size, dumps)[0], freed


def cache(random: np.random.Generator, size: int, dumps: int) -> tuple[Counts, Counts]:
    filling = np.arange(dumps) < (length := random.integers(2, dumps // 2 + 1))
    return random.poisson(size / length * filling), np.zeros(dumps, np.int64)


def slow_cache(random: np.random.Generator, size: int, dumps: int) -> tuple[Counts, Counts]:
    """Each entry is filled when it is first asked for, so the cache fills ever more slowly."""
    missing = np.exp(-np.arange(dumps + 1) * random.uniform(4, 10) / dumps)
    return random.poisson(-size * np.diff(missing)), np.zeros(dumps, np.int64)


def one_off(random: np.random.Generator, size: int, dumps: int) -> tuple[Counts, Counts]:
    is_then = np.arange(dumps) == random.integers(dumps)
    return random.poisson(size * is_then), np.zeros(dumps, np.int64)


def sawtooth(random: np.random.Generator, size: int, dumps: int) -> tuple[Counts, Counts]:
    period = int(random.integers(3, dumps // 2 + 1))
    allocated, freed = random.poisson(size / period, dumps), np.zeros(dumps, np.int64)
    for dump in range(int(random.integers(1, period + 1)), dumps, period):
        freed[dump] = allocated[:dump].sum() - freed.sum()
    return allocated, freed


def pool(random: np.random.Generator, size: int, dumps: int) -> tuple[Counts, Counts]:
    """Steady on average, with a share of it replaced between dumps."""
    turnover = random.choice([0.1, 0.5, 1.0])
    allocated, freed = random.poisson(size * turnover, dumps), np.zeros(dumps, np.int64)
    allocated[0] = random.poisson(size)
    for dump in range(1, dumps):
        freed[dump] = random.binomial(allocated[:dump].sum() - freed.sum(), turnover)
    return allocated, freed


def doubling_leak(random: np.random.Generator, size: int, dumps: int) -> tuple[Counts, Counts]:
    """A vector is appended to at a steady rate, and doubles its capacity when it is full."""
    return _vector(random, size, dumps, filling_dumps=dumps)


def full_vector(random: np.random.Generator, size: int, dumps: int) -> tuple[Counts, Counts]:
    """The same vector stops growing in the first half of the recording."""
    return _vector(random, size, dumps, int(random.integers(2, dumps // 2 + 1)))


def _vector(
    random: np.random.Generator, size: int, dumps: int, filling_dumps: int
) -> tuple[Counts, Counts]:
    """heapprofd records an allocation that is larger than the interval at its true size."""
    filled = np.minimum(np.arange(1, dumps + 1) / filling_dumps, 1) * 2 ** -random.random()
    capacities = (size * 2 ** np.ceil(np.log2(filled))).astype(np.int64)
    has_moved = np.diff(capacities, prepend=0) > 0
    return capacities * has_moved, np.append(0, capacities[:-1]) * has_moved


def leak_after_a_large_allocation(
    random: np.random.Generator, size: int, dumps: int
) -> tuple[Counts, Counts]:
    """The same stack also takes 2 to 50 times as much, once."""
    large = one_off(random, size * int(random.integers(2, 51)), dumps)
    return _together(leak(random, size, dumps), large)


def pool_after_a_large_allocation(
    random: np.random.Generator, size: int, dumps: int
) -> tuple[Counts, Counts]:
    large = one_off(random, size * int(random.integers(2, 51)), dumps)
    return _together(pool(random, size, dumps), large)


def leak_after_a_cache(random: np.random.Generator, size: int, dumps: int) -> tuple[Counts, Counts]:
    """The same stack also fills a cache of ten times as much, in the first quarter of the dumps."""
    allocated, freed = leak(random, size, dumps)
    allocated[: dumps // 4] += random.poisson(10 * size / (dumps // 4), dumps // 4)
    return allocated, freed


def leak_with_a_final_dip(
    random: np.random.Generator, size: int, dumps: int
) -> tuple[Counts, Counts]:
    """Up to half of it is freed before the last dump."""
    allocated, freed = leak(random, size, dumps)
    freed[-1] = random.binomial(allocated.sum(), random.uniform(0.1, 0.5))
    return allocated, freed


def batch_freed_at_the_end(
    random: np.random.Generator, size: int, dumps: int
) -> tuple[Counts, Counts]:
    allocated, freed = leak(random, size, dumps)
    freed[-1] = allocated[:-1].sum()
    return allocated, freed


def leak_with_a_spike(random: np.random.Generator, size: int, dumps: int) -> tuple[Counts, Counts]:
    return _together(leak(random, size, dumps), spike(random, 10 * size, dumps))


def spike(random: np.random.Generator, size: int, dumps: int) -> tuple[Counts, Counts]:
    """One dump catches a temporary buffer."""
    allocated = size * (np.arange(dumps) == random.integers(dumps))
    return allocated, np.append(0, allocated[:-1])


def leak_under_a_sawtooth(
    random: np.random.Generator, size: int, dumps: int
) -> tuple[Counts, Counts]:
    return _together(leak(random, size, dumps), sawtooth(random, size // 2, dumps))


def _together(*workloads: tuple[Counts, Counts]) -> tuple[Counts, Counts]:
    allocated, freed = np.sum(workloads, axis=0)
    return allocated, freed


LEAKS: list[Workload] = [
    leak, busy_leak, doubling_leak, leak_after_a_large_allocation, leak_after_a_cache,
    leak_with_a_final_dip, leak_with_a_spike, leak_under_a_sawtooth,
]  # fmt: skip
LOOKALIKES: list[Workload] = [
    cache, slow_cache, one_off, sawtooth, pool, full_vector, pool_after_a_large_allocation,
    batch_freed_at_the_end, spike,
]  # fmt: skip
WORKLOADS = LEAKS + LOOKALIKES


def reported(dumps: int, trials: int, seed: int = 0) -> Counter[tuple[str, int, str]]:
    """Count the verdicts `leak` and `unclear`, by workload and size."""
    random = np.random.default_rng(seed)
    stacks = [(workload, size) for workload in WORKLOADS for size in SIZES for _ in range(trials)]
    totals = [
        np.cumsum(workload(random, size, dumps), axis=1).tolist() for workload, size in stacks
    ]
    ids = range(1, len(stacks) + 1)
    names = [f"{w.__name__} {size} {i}".encode() for i, (w, size) in zip(ids, stacks, strict=True)]
    interned = {
        "function_names": [{"iid": i, "str": name} for i, name in zip(ids, names, strict=True)],
        "frames": [{"iid": i, "function_name_id": i} for i in ids],
        "callstacks": [{"iid": i, "frame_ids": [i]} for i in ids],
    }
    trace = pb.Trace(packet=[{"sequence_flags": 1, "interned_data": interned}])
    for dump in range(dumps):
        process = trace.packet.add(timestamp=dump * 10**9).profile_packet.process_dumps.add(
            timestamp=dump, sampling_interval_bytes=INTERVAL
        )
        for i, (allocated, freed) in zip(ids, totals, strict=True):
            process.samples.add(
                callstack_id=i,
                self_allocated=allocated[dump] * INTERVAL,
                self_freed=freed[dump] * INTERVAL,
            )
    found = tracesym.leaks(tracesym.read(trace)).entries
    named = ((entry.function.split(), entry.verdict) for entry in found)
    return Counter((name, int(size), verdict) for (name, size, _), verdict in named)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--dumps", type=int, nargs="+", default=[10, 30])
    arguments = parser.parse_args()
    counts = {dumps: reported(dumps, arguments.trials) for dumps in arguments.dumps}

    def cell(name: str, dumps: int, size: int) -> str:
        leak, unclear = (
            100 * counts[dumps][name, size, verdict] / arguments.trials
            for verdict in ("leak", "unclear")
        )
        return f"{leak:.3g} ({unclear:.3g})" if unclear else f"{leak:.3g}"

    print("| Workload | Dumps |", " | ".join(f"{size:,}" for size in SIZES), "|")
    print("|---|--:|" + "--:|" * len(SIZES))
    for name in (workload.__name__ for workload in WORKLOADS):
        for dumps in counts:
            cells = " | ".join(cell(name, dumps, size) for size in SIZES)
            print(f"| {name.replace('_', ' ').capitalize()} | {dumps} | {cells} |")


if __name__ == "__main__":
    main()
