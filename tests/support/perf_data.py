"""Small perf.data files, in pipe mode."""

import struct

_IP_TID_TIME_CALLCHAIN, _IDS_ON_ALL = 0x27, 1 << 18


def record(kind, misc, body):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def recording(maps, samples, in_kernel=False, build_id=b""):
    """Of one thread. A map is (time, start, size, path), and a sample (time, addresses)."""
    mode = 1 if in_kernel else 2
    attr = struct.pack("<IIQQQQQ16x", 1, 64, 0, 1000, _IP_TID_TIME_CALLCHAIN, 0, _IDS_ON_ALL)
    records = [b"PERFILE2" + struct.pack("<Q", 16), record(64, 0, attr)]
    for time, start, size, path in maps:
        fields = start, size, 0, len(build_id), build_id, path.encode(), 7, 7, time
        records.append(record(10, mode | 1 << 14, struct.pack("<IIQQQI20s8x64sIIQ", 7, 7, *fields)))
    for time, chain in samples:
        body = struct.pack(f"<QIIQQ{len(chain)}Q", chain[0], 7, 7, time, len(chain), *chain)
        records.append(record(9, mode, body))
    return b"".join(records)
