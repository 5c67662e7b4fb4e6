"""Comparing build ids, which Breakpad and Chrome write in a shorter form."""

from tracesym.model.frames import is_breakpad_id

_UUID_BYTES, _PERFS_MOST_BYTES = 16, 20


def breakpad_id(build_id: bytes) -> bytes:
    """Return the 33-character id by which Breakpad and Chrome identify a build."""
    if is_breakpad_id(build_id):
        return build_id.upper()
    raw = build_id[:16].ljust(16, b"\0")
    return (raw[3::-1] + raw[5:3:-1] + raw[7:5:-1] + raw[8:]).hex().upper().encode() + b"0"


def breakpad_ids(build_id: bytes) -> set[bytes]:
    """Return the Breakpad ids that a build id may have: byte-swapped for ELF, not for Mach-O."""
    as_uuid = {build_id.hex().upper().encode() + b"0"} if len(build_id) == _UUID_BYTES else set()
    return {breakpad_id(build_id)} | as_uuid


def is_same_build(one: bytes, other: bytes) -> bool:
    """Return whether two build ids match. Either may be in Breakpad's form, or cut by perf."""
    if is_breakpad_id(one) or is_breakpad_id(other):
        return bool(one and other and breakpad_ids(one) & breakpad_ids(other))
    if _PERFS_MOST_BYTES in (len(one), len(other)):
        return one[:_PERFS_MOST_BYTES] == other[:_PERFS_MOST_BYTES]
    return bool(one) and one == other
