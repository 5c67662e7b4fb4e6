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


def one_off(random: np.random.Generator, size: int, dumps: int) -> tuple[Counts, Counts]:
    return random.poisson(size * (np.arange(dumps) == random.integers(dumps))), np.zeros(
        dumps, np.int64
    )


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


WORKLOADS: list[Workload] = [leak, busy_leak, cache, one_off, sawtooth, pool]


def reported(dumps: int, trials: int, seed: int = 0) -> Counter[tuple[str, int]]:
    """How many of each workload's stacks, by size, are called leaks."""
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
    found = (entry.function.split() for entry in tracesym.leaks(tracesym.read(trace)).entries)
    return Counter((name, int(size)) for name, size, _ in found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    print("| Workload | Dumps |", " | ".join(f"{size} samples" for size in SIZES), "|")
    print("|---|--:|" + "--:|" * len(SIZES))
    counts = {dumps: reported(dumps, trials) for dumps in (10, 30)}
    for name in (workload.__name__ for workload in WORKLOADS):
        for dumps, count in counts.items():
            shares = " | ".join(f"{count[name, size] / trials:.1%}" for size in SIZES)
            print(f"| {name.replace('_', ' ')} | {dumps} | {shares} |")


if __name__ == "__main__":
    main()
