"""Demangling in a subprocess, for the few names that might exhaust the stack or the memory.

LLVM's demangler recurses once for each qualifier, and each back reference may double its output.
This file is also the script that the subprocess runs.
"""

import faulthandler
import sys
import threading
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen

import pycxxfilt

_SECONDS = 0.5
_MEMORY_BYTES = 256 << 20
_MOST_DEATHS = 3
_GROWTH, _SLACK_BYTES = 50, 8 << 20
_IS_FROZEN = getattr(sys, "frozen", False) or not sys.executable


class Demangler:
    def __init__(self, longest: int) -> None:
        self._longest = longest
        self._process: Popen[bytes] | None = None
        self._deaths = 0
        self._allowance = _SLACK_BYTES
        """The bytes that the demangler may still output. This caps the growth of all names."""
        self._lock = threading.Lock()

    def demangle(self, name: str) -> str:
        """Return the demangled name, or "" on failure. Stop trying after repeated crashes."""
        with self._lock:
            if self._deaths == _MOST_DEATHS or not name.isprintable() or _IS_FROZEN:
                return ""
            self._allowance += _GROWTH * len(name)
            if self._allowance < 0:
                return ""
            if not (reply := self._ask(name)):
                self._deaths += 1
                self.close()
            self._allowance -= len(reply)
            return reply.decode().rstrip("\r\n")

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()

    def _ask(self, name: str) -> bytes:
        command = [sys.executable, "-P", __file__, str(self._longest)]
        try:
            process = self._process or Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
            self._process = process
            assert process.stdin and process.stdout
            process.stdin.write(f"{name}\n".encode())
            process.stdin.flush()
            return process.stdout.readline()
        except OSError:
            return b""


def _serve(longest: int) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # The hard limit is already lower.
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    for line in sys.stdin.buffer:
        faulthandler.dump_traceback_later(_SECONDS, exit=True)
        name = ""
        with suppress(ValueError):
            name = pycxxfilt.demangle(line.decode().rstrip("\n")) or ""
        faulthandler.cancel_dump_traceback_later()
        if len(name) > longest:
            return
        sys.stdout.buffer.write(f"{name}\n".encode())
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
