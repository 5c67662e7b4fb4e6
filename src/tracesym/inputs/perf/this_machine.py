"""Proof that a file on this machine is the one that a perf recording saw."""

import os
import platform
import sys
import time
from contextlib import suppress
from pathlib import Path

from tracesym.inputs.perf.changes import NO_INODE, Inode
from tracesym.inputs.perf.features import Features

_GET_GENERATION = 0x80087601
"""The ioctl FS_IOC_GETVERSION, which tells apart the files that have had one inode number."""
_CLOCK_SLACK_SECONDS = 1
_LONGEST_FINISH_SECONDS = 600
"""perf may finish its file this long after the last sample."""
_LONGEST_RUN_AFTER_RECORDING_SECONDS = 3600


class ThisMachine:
    def __init__(
        self, features: Features, recording: Path | None, first_time: int, last_time: int
    ) -> None:
        """The times, by perf's clock, are of the first sample and of the last sample or exit."""
        self._features, self._first_time, self._last_time = features, first_time, last_time
        status = recording and recording.stat()
        self._finish, self._owner = (status.st_mtime, status.st_uid) if status else (0.0, 0)
        """The Unix time at which the recording was written, or 0, and the user who owns it."""
        self.is_recording_host = sys.platform == "linux" and features.host == platform.node()

    def runs_kernel(self, build_id: bytes) -> bool:
        if build_id:
            return build_id in _content(Path("/sys/kernel/notes"))
        return self.is_recording_host and self._features.kernel_release == platform.release()

    def runs_module(self, name: str, build_id: bytes) -> bool:
        """Return whether a loaded module may be the recorded one, whose build id may be unknown."""
        note = Path("/sys/module", name, "notes/.note.gnu.build-id")
        return not build_id or build_id in _content(note)

    def was_replaced_after(self, file: Path, inode: Inode, time: int) -> bool:
        """Return whether a mapped file was replaced between a recorded time and perf's exit."""
        if not (self.is_recording_host and self._finish and self._last_time):
            return False
        with suppress(OSError, ValueError):
            status, loaded = file.stat(), self._latest_unix_time(max(time, self._first_time))
            is_same_file = inode == NO_INODE or self.has_inode(file, inode)
            return loaded < (status.st_mtime if is_same_file else status.st_ctime) <= self._finish
        return False

    def has_changed_since(self, file: Path) -> bool:
        with suppress(OSError, ValueError):
            return self.is_recording_host and 0 < self._finish < file.stat().st_mtime
        return False

    def _latest_unix_time(self, time: int) -> float:
        """perf finishes its file after the last sample, so the true time may be earlier."""
        return self._finish - (self._last_time - time) / 1e9

    def has_inode(self, file: Path, inode: Inode) -> bool:
        """Devices are not compared, since btrfs and overlayfs report others than perf sees."""
        with suppress(OSError, ValueError):
            is_same = (
                self.is_recording_host and file.is_file() and file.stat().st_ino == inode.number
            )
            return is_same and (not inode.generation or _generation(file) in (0, inode.generation))
        return False

    def has_mapped(self, file: Path, inode: Inode) -> bool:
        """Return whether a file has a recorded inode, and has not changed since the recording."""
        if not self.has_inode(file, inode):
            return False
        status = file.stat()
        # perf links binaries into its cache, which sets their time of change.
        return (status.st_mtime if status.st_nlink > 1 else status.st_ctime) <= self._finish

    def was_written_by(self, file: Path, pid: int, start_time: int, has_exited: bool) -> bool:
        """Judge a JIT's map by its owner and time. `start_time` is 0 if the recording lacks it."""
        if sys.platform != "linux" or not self.is_recording_host or not self._finish:
            return False
        status = file.stat()
        if status.st_uid not in (0, os.geteuid(), self._owner):
            return False
        running_since = _start_of(pid)
        if 0 < running_since <= self._finish:  # The recorded process is still running.
            return status.st_mtime >= running_since - _CLOCK_SLACK_SECONDS
        earliest = self._latest_unix_time(start_time) - _LONGEST_FINISH_SECONDS
        # A JVM that outlives the recording writes its map when it exits.
        has_ended = has_exited or running_since
        slack = _CLOCK_SLACK_SECONDS if has_ended else _LONGEST_RUN_AFTER_RECORDING_SECONDS
        return earliest <= status.st_mtime <= self._finish + slack


def _content(file: Path) -> bytes:
    with suppress(OSError, ValueError):
        return file.read_bytes()
    return b""


def _generation(file: Path) -> int:
    """Return the generation of a file's inode, or 0 if its file system has none."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError), file.open("rb") as stream:
            return int.from_bytes(fcntl.ioctl(stream, _GET_GENERATION, bytes(8))[:4], sys.byteorder)
    return 0


def _start_of(pid: int) -> float:
    """Return the Unix time at which a running process started, or 0 if there is none."""
    fields = _content(Path(f"/proc/{pid}/stat")).rpartition(b")")[2].split()
    if sys.platform != "linux" or not fields:
        return 0
    boot = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    return boot + int(fields[19]) / os.sysconf("SC_CLK_TCK")
