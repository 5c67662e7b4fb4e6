from typing import NamedTuple

import pytest

from tracesym.cli.main import main


class Outcome(NamedTuple):
    code: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()


@pytest.fixture(autouse=True)
def _own_folder_and_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PERFETTO_BINARY_PATH", raising=False)


@pytest.fixture
def cli(capsysbinary):
    """Runs the command in this process."""

    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        out, err = capsysbinary.readouterr()
        return Outcome(code, out, err.decode())

    return run
