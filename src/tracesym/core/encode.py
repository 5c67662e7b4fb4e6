"""Encoding many protobuf messages at once, from columns.

Most functions return a Ragged (a list of lists) with one list of bytes per message. `joined` and
`nested` concatenate these results message by message.
"""

from collections.abc import Sequence

import numpy as np

from tracesym.core.ragged import Ints, Ragged, column, columns_of, copy_runs
from tracesym.core.writer import SampleWriter, Writer

_LENGTH = 2
_LONGEST_VARINT = 10


def given(pieces: Sequence[bytes]) -> Ragged:
    """Convert already encoded byte strings to a Ragged, with one list of bytes for each."""
    sizes = np.fromiter(map(len, pieces), np.int64, len(pieces))
    return Ragged.from_lengths(sizes, np.frombuffer(b"".join(pieces), np.uint8))


def varints(lists: Ragged) -> Ragged:
    """Encode each list as packed varints. Negative numbers wrap, as in an int64."""
    offsets = np.zeros(len(lists) + 1, np.int64)
    output = np.empty(_LONGEST_VARINT * len(lists.entries), np.uint8)
    numbers = column(lists.entries, np.uint64)
    Writer(output.data).lists(column(lists.offsets), numbers, offsets[1:].data)
    output.resize(offsets[-1], refcheck=False)
    return Ragged(offsets, output)


def numbers(columns: dict[int, Ints]) -> Ragged:
    """Encode protobuf varint fields, given a column of values for each field number."""
    return _after_tags({number << 3: values for number, values in columns.items()})


def nonzero_numbers(columns: dict[int, Ints]) -> Ragged:
    """Encode protobuf varint fields, given a column for each field number. Omit zero values."""
    return _after_tags({number << 3: values for number, values in columns.items()}, False)


def nested(number: int, *parts: Ragged) -> Ragged:
    """Encode a length-delimited field, such as a message, a string or a packed list."""
    sizes = sum((part.lengths for part in parts[1:]), parts[0].lengths)
    return joined(_after_tags({number << 3 | _LENGTH: sizes}), *parts)


def joined(*parts: Ragged) -> Ragged:
    sizes = sum((part.lengths for part in parts[1:]), parts[0].lengths)
    whole = Ragged.from_lengths(sizes, np.empty(sizes.sum(), np.uint8))
    places = whole.offsets[:-1]
    for part in parts:
        copy_runs(part.entries, part.offsets[:-1], part.lengths, whole.entries, places)
        places = places + part.lengths
    return whole


def samples(stacks: Ragged, values: Ints, labels: Ragged, label_rows: Ints) -> bytes:
    """Encode pprof samples. They are most of a pprof file, so they are written in a single pass."""
    width = values.shape[1]
    most = 5 * len(stacks.entries) + (3 + width) * (1 + _LONGEST_VARINT) * len(stacks)
    most += int((labels.offsets[label_rows + 1] - labels.offsets[label_rows]).sum())
    writer = SampleWriter((output := np.empty(most, np.uint8)).data)
    writer.samples(
        *columns_of(stacks),
        width,
        column(values.ravel(), np.uint64),
        column(labels.offsets),
        labels.entries.data,
        column(label_rows),
    )
    return output[writer.start :].tobytes()


def field(number: int, content: bytes) -> bytes:
    """Encode a single length-delimited protobuf field."""
    return field_header(number, len(content)) + content


def field_header(number: int, size: int) -> bytes:
    """Encode what comes before a length-delimited field's content."""
    return varint(number << 3 | _LENGTH) + varint(size)


def varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes((*encoded, number))


def _after_tags(columns: dict[int, Ints], keeps_zeros: bool = True) -> Ragged:
    """Encode protobuf varint fields, given a column per tag. Negatives wrap, as in an int64."""
    table = np.stack(list(columns.values()), dtype=np.uint64, casting="unsafe")
    largest = zip(columns, table.max(axis=1, initial=0).tolist(), strict=True)
    longest_row = sum(len(varint(tag) + varint(number)) for tag, number in largest)
    offsets = np.zeros(table.shape[1] + 1, np.int64)
    writer = Writer((output := np.empty(longest_row * table.shape[1], np.uint8)).data)
    tags = np.array(list(columns), np.uint64)
    writer.fields(tags.data, table.ravel().data, keeps_zeros, offsets[1:].data)
    return Ragged(offsets, output[: writer.size])
