"""Demangling in a subprocess, for the few names that might exhaust the stack or the memory.

LLVM's demangler recurses once for each qualifier, and each back reference may double its output.
"""

import sys
import threading
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

_SCRIPT = Path(__file__).with_name("demangler_script.py")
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
        command = [sys.executable, "-P", str(_SCRIPT), str(self._longest)]
        try:
            process = self._process or Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
            self._process = process
            assert process.stdin and process.stdout
            process.stdin.write(f"{name}\n".encode())
            process.stdin.flush()
            return process.stdout.readline()
        except OSError:
            return b""
