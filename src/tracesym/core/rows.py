# cython: wraparound=False, nonecheck=False
"""The inner loops of `Ragged`. Row `i` is `entries[offsets[i] : offsets[i + 1]]`."""

try:
    import cython
except ImportError:
    from tracesym.core import uncompiled as cython

_UINT64 = 0xFFFFFFFFFFFFFFFF
_GOLDEN_RATIO = 0x9E3779B97F4A7C15
_SHORT_RUN = 160


def copy_runs(
    source: memoryview,
    starts: memoryview,
    sizes: memoryview,
    target: memoryview,
    places: memoryview,
) -> None:
    """Copy each run of `sizes[i]` bytes from `source[starts[i]]` to `target[places[i]]`."""
    with cython.nogil:
        run, count = 0, len(sizes)
        while run < count:
            start, size, place = starts[run], sizes[run], places[run]
            run += 1
            while run < count and starts[run] == start + size and places[run] == place + size:
                size, run = size + sizes[run], run + 1  # Merge adjacent runs into one copy.
            if size > _SHORT_RUN:
                target[place : place + size] = source[start : start + size]
            else:
                for index in range(size):
                    target[place + index] = source[start + index]


def reverse_rows(offsets: memoryview, entries: memoryview) -> None:
    with cython.nogil:
        for row in range(len(offsets) - 1):
            left, right = offsets[row], offsets[row + 1] - 1
            while left < right:
                entries[left], entries[right] = entries[right], entries[left]
                left, right = left + 1, right - 1


def mark(entries: memoryview, is_used: memoryview) -> None:
    with cython.nogil:
        for index in range(len(entries)):
            is_used[entries[index]] = True


def renumber(entries: memoryview, numbers: memoryview) -> None:
    with cython.nogil:
        for index in range(len(entries)):
            entries[index] = numbers[entries[index]]


def first_rows(keys: memoryview, firsts: memoryview) -> None:
    """Set `firsts[key]` to the first row that has each key."""
    for row in range(len(keys) - 1, -1, -1):
        firsts[keys[row]] = row


def add_weights(
    offsets: memoryview,
    entries: memoryview,
    weights: "memoryview[float]",
    totals: "memoryview[float]",
) -> None:
    """Add each row's weight to the total of each of its entries."""
    with cython.nogil:
        for row in range(len(weights)):
            weight = weights[row]
            if weight:
                for index in range(offsets[row], offsets[row + 1]):
                    totals[entries[index]] += weight


def add_rows(values: memoryview, width: int, keys: memoryview, totals: memoryview) -> None:
    """Add each row of `values` to the row of `totals` that its key selects. Sums wrap around."""
    for row in range(len(keys)):
        source, target = row * width, keys[row] * width
        for index in range(width):
            totals[target + index] = (totals[target + index] + values[source + index]) & _UINT64


def add_once(
    offsets: memoryview,
    entries: memoryview,
    weights: memoryview,
    totals: memoryview,
    latest_rows: memoryview,
) -> None:
    """Add each row's weight to the total of each distinct entry. `latest_rows` starts as -1."""
    for row in range(len(weights)):
        for index in range(offsets[row], offsets[row + 1]):
            entry = entries[index]
            if latest_rows[entry] != row:
                latest_rows[entry] = row
                totals[entry] += weights[row]


def hash_rows(offsets: memoryview, entries: memoryview, hashes: memoryview) -> None:
    with cython.nogil:
        for row in range(len(hashes)):
            mixed = 0
            for index in range(offsets[row], offsets[row + 1]):
                entry = entries[index]
                mixed = ((mixed + entry + 1) * _GOLDEN_RATIO) & _UINT64
                mixed ^= mixed >> 32
            hashes[row] = mixed


def compare_rows(
    offsets: memoryview,
    entries: memoryview,
    rows: memoryview,
    others: memoryview,
    are_equal: memoryview,
) -> None:
    """Set `are_equal[i]` to whether row `rows[i]` equals row `others[i]`."""
    for pair in range(len(rows)):
        start, other_start = offsets[rows[pair]], offsets[others[pair]]
        length = offsets[rows[pair] + 1] - start
        same = 0
        if length == offsets[others[pair] + 1] - other_start:
            while same < length and entries[start + same] == entries[other_start + same]:
                same += 1
            are_equal[pair] = same == length


def shared_starts(offsets: memoryview, entries: memoryview, lengths: memoryview) -> None:
    """Set `lengths[i]` to the length of the prefix that row `i` shares with the previous row."""
    for row in range(1, len(lengths)):
        previous, start, end = offsets[row - 1], offsets[row], offsets[row + 1]
        same, most = 0, min(start - previous, end - start)
        while same < most and entries[previous + same] == entries[start + same]:
            same += 1
        lengths[row] = same
