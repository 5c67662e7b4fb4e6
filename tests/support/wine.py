"""Running the Linux host's compilers and oracles from tests that run under Wine.

Wine can start a Linux program, but cannot wait for it or give it pipes. So a shell script runs
the program on files, and leaves the exit code in a file of its own.
"""

import os
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

HOST_PATH = os.environ.get("TRACESYM_TEST_HOST_PATH", "")
"""The host's PATH, which tools/test_on_windows.py sets. It is empty outside Wine."""
_INTERNAL_ERROR = 1359


def retrying(create_process):
    """Wrap CreateProcess, which under Wine fails now and then before the program has begun."""

    def create(*arguments):
        for _ in range(4):
            try:
                return create_process(*arguments)
            except OSError as error:
                if error.winerror != _INTERNAL_ERROR:
                    raise
        return create_process(*arguments)

    return create


def find_on_host(name):
    places = (Path(f"{folder}/", name) for folder in HOST_PATH.split(":") if folder)
    return next((place.as_posix() for place in places if place.is_file()), None)


def host_form(argument):
    """Return an argument with each path in it spelled as the host does. Z: is the host's root."""
    if not isinstance(argument, Path) and "Z:" not in str(argument):
        return str(argument)
    return re.sub(r"\bZ:(?=[\\/])", "", str(argument)).replace("\\", "/")


def run_on_host(command, input=b"", variables=None):
    settings = {"PATH": HOST_PATH, "HOME": host_form(Path.home()), **(variables or {})}
    words = ["env", "-i", *(f"{name}={value}" for name, value in settings.items()), *command]
    with tempfile.TemporaryDirectory(dir="Z:/tmp", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "in").write_bytes(input)
        script = (
            f"cd {shlex.quote(host_form(Path.cwd()))}; F={host_form(folder)}\n"
            f"{shlex.join(map(host_form, words))} <$F/in >$F/out 2>$F/err\n"
            "echo $? >$F/draft; /bin/mv $F/draft $F/code\n"
        )
        (folder / "script").write_bytes(script.encode())
        subprocess.run(["start.exe", "/unix", "/bin/sh", host_form(folder / "script")], check=True)
        deadline = time.monotonic() + 300
        while not (folder / "code").exists():
            assert time.monotonic() < deadline, command
            time.sleep(0.01)
        code, out, err = ((folder / name).read_bytes() for name in ("code", "out", "err"))
    return subprocess.CompletedProcess(command, int(code), out, err)
