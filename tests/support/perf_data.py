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


KERNEL, USER, DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
RAW, BRANCHES, REGISTERS, STACK = 1 << 10, 1 << 11, 1 << 12, 1 << 13
HOST, ARCHITECTURE = 3, 6


def words(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *numbers)


def _text(text):
    return text.encode().ljust(len(text) + 8 - len(text) % 8, b"\0")


class Recording:
    """Of one event, whose samples have an ip, a thread, a time, a chain and any other `fields`."""

    def __init__(self, fields=0, branch_type=0, registers=0, config=0, is_monotonic=False):
        flags = _IDS_ON_ALL | is_monotonic << 25
        head = 1, 112, config, 1000, _IP_TID_TIME_CALLCHAIN | fields, 0, flags
        attr = struct.pack("<IIQQQQQ24xQQ4xi16x", *head, branch_type, registers, is_monotonic)
        self.content = b"PERFILE2" + words(16) + record(64, 0, attr + words(1))

    def add(self, kind, misc, body, time=1, pid=7):
        self.content += record(kind, misc, body + struct.pack("<IIQ", pid, pid, time))
        return self

    def feature(self, number, text):
        self.content += record(
            80, 0, words(number) + struct.pack("<I", 64) + _text(text).ljust(68, b"\0")
        )
        return self

    def event_name(self, name):
        self.content += record(78, 0, words(2, 1) + _text(name))
        return self

    def build_id(self, path, build_id):
        body = struct.pack("<i20sB3x", -1, build_id, min(len(build_id), 20)) + _text(path)
        self.content += record(67, 0x8002, body)
        return self

    def map(self, start, size, path, offset=0, inode=0, in_kernel=False, time=1, pid=7):
        fields = struct.pack("<II3Q3Q8x", pid, pid, start, size, offset, 0, inode, 0)
        return self.add(10, 1 if in_kernel else 2, fields + _text(path), time, pid)

    def exec(self, name, time, pid=7):
        return self.add(3, 1 << 13, struct.pack("<II", pid, pid) + _text(name), time, pid)

    def fork(self, pid, time):
        return self.add(7, 0, struct.pack("<IIIIQ", pid, 7, pid, 7, time), time, pid)

    def sample(self, ip, chain=(), more=b"", misc=2, time=100, pid=7):
        body = struct.pack("<QIIQ", ip, pid, pid, time) + words(len(chain), *chain) + more
        self.content += record(9, misc, body)
        return self
