import os
from typing import NamedTuple

import pytest

import tracesym
from tests.support import made, wine
from tests.support.binaries import addresses
from tracesym.cli.main import main
from tracesym.objects.elf.file import open_elf

_WITHOUT_SYMBOLS = "traceconv", "from-tables", "to-autofdo", "record"


class Outcome(NamedTuple):
    code: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode().replace(os.linesep, "\n")


def pytest_configure():
    if wine.HOST_PATH:
        import _winapi

        _winapi.CreateProcess = wine.retrying(_winapi.CreateProcess)


@pytest.fixture(autouse=True)
def _own_folder_and_environment(tmp_path, tmp_path_factory, monkeypatch):
    """Keep a test from discovering, caching or changing any of this machine's files."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("ANDROID_", "BREAKPAD_", "DEBUGINFOD_", "PERFETTO_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TRACESYM_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    home = tmp_path_factory.mktemp("home")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("tracesym.sources.discovery._SYSTEM_DEBUG_FOLDER", tmp_path / "debug")


@pytest.fixture
def cli(capsysbinary):
    """Runs the command in this process, by default with no discovery."""

    def run(*arguments, discover=False):
        if not discover and arguments[0] not in _WITHOUT_SYMBOLS:
            arguments = [*arguments, "--no-discover"]
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        out, err = capsysbinary.readouterr()
        return Outcome(code, out, err.decode())

    return run


@pytest.fixture
def shapes_trace():
    """Makes a trace that has a sample at some hundred addresses of a library."""

    def make(library, path="/data/app/libshapes.so"):
        with open_elf(library) as elf:
            build_id, (segment, *_) = elf.build_id, elf.layout.code
        stacks = {iid: f"@{vaddr}" for iid, vaddr in enumerate(addresses(library)[::5], 1)}
        packet = made.interned(stacks, path=path, build_id=build_id)
        mapping = packet.interned_data.mappings[0]
        mapping.exact_offset = segment.file_offset & ~0xFFF
        mapping.load_bias = segment.vaddr - segment.file_offset
        return tracesym.load(made.trace(packet, made.dump(dict.fromkeys(stacks, 1))))

    return make
