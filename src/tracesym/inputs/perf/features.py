"""The feature sections of a perf.data file: tables that are stored apart from the records."""

import re
from dataclasses import dataclass, field
from enum import IntEnum

from tracesym.core.cursor import Cursor
from tracesym.inputs.perf import names
from tracesym.inputs.perf.names import Names
from tracesym.model.frames import text_of

FIRST_OF_SIMPLEPERF = 128
_HAS_ID_SIZE = 1 << 15


class Feature(IntEnum):
    BUILD_IDS = 2
    HOST = 3
    KERNEL_RELEASE = 4
    ARCHITECTURE = 6
    COMMAND_LINE = 11
    EVENT_NAMES = 12
    FOLDER_FORMAT = 24
    CPU_CAPABILITIES = 28
    FILE_RECORDS = 128
    SETTINGS = 129
    FILE_MESSAGES = 132
    FIRST_RECORDS = 134


@dataclass
class Features:
    build_ids: dict[str, bytes] = field(default_factory=dict)
    contested_paths: set[str] = field(default_factory=set)
    """The paths that are listed with several build ids, as when containers have their own files."""
    host: str = ""
    kernel_release: str = ""
    architecture: str = ""
    lbr_depth: int = 32
    names: dict[str, Names] = field(default_factory=dict)
    """The symbols that simpleperf stored for each binary, keyed by the binary's path."""
    command_line: list[str] = field(default_factory=list)
    event_names: dict[int, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    first_records: bytes = b""
    is_part_of_a_folder: bool = False

    def statistic(self, name: str) -> int:
        """Return a counter from simpleperf's recording statistics, or 0 if it is absent."""
        match = re.search(rf"\b{name}=(\d{{1,19}})", self.settings.get("record_stat", ""))
        return int(match[1]) if match else 0

    def add(self, number: int, content: bytes) -> None:
        cursor = Cursor(content)
        match number:
            case Feature.BUILD_IDS:
                while cursor.position < cursor.end:
                    _, misc, size = cursor.fixed(4), cursor.fixed(2), cursor.fixed(2)
                    self.add_build_id(cursor.take(max(size - 8, 0)), misc)
            case Feature.HOST:
                self.host = _sized_text(cursor)
            case Feature.KERNEL_RELEASE:
                self.kernel_release = _sized_text(cursor)
            case Feature.ARCHITECTURE:
                self.architecture = _sized_text(cursor)
            case Feature.CPU_CAPABILITIES:
                listed = {_sized_text(cursor): _sized_text(cursor) for _ in range(cursor.fixed(4))}
                if re.fullmatch("[0-9]{1,4}", depth := listed.get("branches", "")):
                    self.lbr_depth = int(depth)
            case Feature.COMMAND_LINE:
                self.command_line = [_sized_text(cursor) for _ in range(cursor.fixed(4))]
            case Feature.EVENT_NAMES:
                count, attr_size = cursor.fixed(4), cursor.fixed(4)
                for index in range(count):
                    cursor.skip(attr_size)
                    id_count, self.event_names[index] = cursor.fixed(4), _sized_text(cursor)
                    cursor.skip(8 * id_count)
            case Feature.FILE_RECORDS | Feature.FILE_MESSAGES:
                is_old = number == Feature.FILE_RECORDS
                parse = names.in_file_record if is_old else names.in_file_message
                while cursor.position < cursor.end:
                    path, its_names = parse(cursor.take(cursor.fixed(4)))
                    self.names[path] = its_names
            case Feature.SETTINGS:
                words = text_of(content).split("\0")
                self.settings = dict(zip(words[::2], words[1::2], strict=False))
                for index, line in enumerate(self.settings.get("event_type_info", "").split()):
                    self.event_names[index] = line.partition(",")[0]
            case Feature.FOLDER_FORMAT:
                self.is_part_of_a_folder = True
            case Feature.FIRST_RECORDS:
                self.first_records = content

    def add_build_id(self, body: bytes, misc: int) -> None:
        (cursor := Cursor(body)).skip(4)
        stored = cursor.take(24)
        build_id = stored[: min(stored[20], 20)] if misc & _HAS_ID_SIZE else _unpadded(stored[:20])
        path = text_of(cursor.string())
        if build_id and self.build_ids.setdefault(path, build_id) != build_id:
            self.contested_paths.add(path)


def _sized_text(cursor: Cursor) -> str:
    return text_of(cursor.take(cursor.fixed(4)).partition(b"\0")[0])


def _unpadded(build_id: bytes) -> bytes:
    """Strip the zero padding from a build id. Linkers write ids of 8, 16 or 20 bytes."""
    return next(build_id[:size] for size in (0, 8, 16, 20) if not any(build_id[size:]))
