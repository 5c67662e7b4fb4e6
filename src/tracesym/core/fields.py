# cython: wraparound=False, nonecheck=False
"""Loops that decode many protobuf messages. Message `i` runs from `starts[i]` to `ends[i]`."""

from tracesym.core.cursor import Cursor

try:
    import cython
except ImportError:
    from tracesym.core import uncompiled as cython

_VARINT, _LENGTH = 0, 2


def find(
    cursor: Cursor,
    starts: memoryview,
    ends: memoryview,
    number: int,
    inner_starts: memoryview,
    inner_ends: memoryview,
    holders: memoryview,
) -> int:
    """Record the start, end and parent of each protobuf field with this number. Return the count.

    Fields that do not fit in the output columns are counted but not recorded.
    """
    count, room = 0, len(holders)
    for message in range(len(starts)):
        cursor.narrow(ends[message])
        cursor.seek(starts[message])
        while cursor.position < cursor.end:
            tag = cursor.varint()
            if tag == number << 3 | _LENGTH:
                end = cursor.field_end()
                if count < room:
                    inner_starts[count], inner_ends[count] = cursor.position, end
                    holders[count] = message
                count += 1
                cursor.position = end
            else:
                cursor.skip_field(tag)
    return count


def read(
    cursor: Cursor,
    starts: memoryview,
    ends: memoryview,
    columns: memoryview,
    table: memoryview,
    is_present: memoryview,
    list_number: int,
    offsets: memoryview,
    entries: memoryview,
    is_skipped: memoryview,
) -> None:
    """Read scalar fields into `table`, and one repeated field, packed or not, into a Ragged.

    `columns` maps each field number to a column, or to -1. The table is column-major. `is_skipped`
    is set, by field number, for every other field that occurs.
    """
    with cython.nogil:
        count, number_count, entry_count = len(starts), len(columns), 0
        for message in range(count):
            cursor.narrow(ends[message])
            cursor.seek(starts[message])
            while cursor.position < cursor.end:
                tag = cursor.varint()
                number, wire_type = tag >> 3, tag & 7
                if number == list_number and wire_type == _VARINT:
                    entries[entry_count] = cursor.varint()
                    entry_count += 1
                    if tag < 0x80:
                        entry_count = cursor.short_numbers(tag, entries, entry_count)
                elif number == list_number and wire_type == _LENGTH:
                    message_end = cursor.narrow(cursor.field_end())
                    while cursor.position < cursor.end:
                        entries[entry_count] = cursor.varint()
                        entry_count += 1
                    cursor.widen(message_end)
                elif wire_type == _VARINT and number < number_count and columns[number] >= 0:
                    cell = columns[number] * count + message
                    table[cell], is_present[cell] = cursor.varint(), True
                else:
                    if number < number_count:
                        is_skipped[number] = True
                    cursor.skip_field(tag)
            offsets[message + 1] = entry_count


def without(cursor: Cursor, first_number: int, second_number: int) -> bytes:
    """Return a serialized message with the fields of the two given numbers removed."""
    kept = []
    while cursor.position < cursor.end:
        start = cursor.position
        tag = cursor.varint()
        cursor.skip_field(tag)
        if tag >> 3 != first_number and tag >> 3 != second_number:
            size = cursor.position - start
            cursor.seek(start)
            kept.append(cursor.take(size))
    return b"".join(kept)


def number_texts(
    cursor: Cursor,
    starts: memoryview,
    ends: memoryview,
    numbers: dict[bytes, int],
    found: memoryview,
) -> None:
    """Look each byte string up in `numbers`, and give a new string the next free number."""
    for row in range(len(starts)):
        cursor.seek(starts[row])
        found[row] = numbers.setdefault(cursor.take(ends[row] - starts[row]), len(numbers))
