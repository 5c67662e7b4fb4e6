"""Lookups that start while the trace is still being read."""

import threading
from concurrent.futures import CancelledError, Future
from pathlib import Path

import numpy as np
import pytest

import tracesym
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, folders_with, trace_of
from tracesym._proto.packets_pb2 import Trace
from tracesym.base import threads
from tracesym.inputs import perfetto
from tracesym.inputs.origin import Origin
from tracesym.inputs.perfetto import preview
from tracesym.objects import elf


@pytest.fixture(autouse=True)
def _preview_small_traces(monkeypatch):
    monkeypatch.setattr(perfetto, "_PREVIEWED_FROM_BYTES", 0)


def places(frames):
    return {(it.mapping, it.rel_pc) for it in frames if it.mapping and it.mapping.library.build_id}


def predicted(source):
    return places(preview.preview_frames(Origin(source)))


@pytest.mark.parametrize("folder", folders_with("trace.pftrace"))
def test_the_preview_has_every_frame_that_the_full_read_finds(folder, monkeypatch):
    monkeypatch.setattr(preview, "_CHUNK_BYTES", 100)
    trace = folder / "trace.pftrace"
    if places(tracesym.load(trace).frames) - predicted(trace):
        # Only Android 10 keeps its frames inside each heap dump, where the preview does not look.
        assert any(it.profile_packet.frames for it in Trace.FromString(trace.read_bytes()).packet)


def test_the_preview_follows_mapping_ids_that_a_second_recording_reuses():
    both = trace_of("c-gcc").read_bytes() + SHOP_TRACE.read_bytes()
    assert predicted(both) == places(tracesym.load(both).frames) > predicted(SHOP_TRACE)


def test_a_library_is_looked_up_once_and_before_the_read_ends(monkeypatch):
    has_begun, names, lookup = threading.Event(), [], elf.lookup

    def noting(request, path):
        names.append(request.library.name)
        has_begun.set()
        return lookup(request, path)

    def wait_while_reading(task, done, total):
        assert task != "Reading" or has_begun.wait(60)

    monkeypatch.setattr(elf, "lookup", noting)
    tracesym.read(SHOP_TRACE, SHOP_SYMBOLS, jobs=2, progress=wait_while_reading)
    assert sorted(names) == ["libcatalog.so", "libplugin.so", "shop"]


@pytest.mark.parametrize("command", ["symbolize", "to-pprof"])
@pytest.mark.parametrize("seed", range(4))
def test_a_wrong_prediction_changes_no_byte(cli, monkeypatch, seed, command):
    generator, right = np.random.default_rng(seed), preview.preview_frames

    def wrong(origin):
        frames = right(origin)
        frames = frames.take(np.tile(np.arange(len(frames)), 2))
        frames.rel_pcs[generator.random(len(frames)) < seed / 3] += np.uint64(7)
        return frames

    monkeypatch.setattr(preview, "preview_frames", wrong)
    flags = SHOP_TRACE, "-s", SHOP_SYMBOLS, "--no-cache", "-o", "-"
    alone, ahead = (cli(command, *flags, "-j", jobs) for jobs in "14")
    assert (ahead.code, ahead.raw, ahead.err) == (0, alone.raw, alone.err)


def predict_also(monkeypatch, change):
    """Make the preview return each frame twice: as it is, and with its address changed."""
    right = preview.preview_frames

    def generous(origin):
        count = len(frames := right(origin))
        frames = frames.take(np.tile(np.arange(count), 2))
        frames.rel_pcs[count:] += np.uint64(change)
        return frames

    monkeypatch.setattr(preview, "preview_frames", generous)


@pytest.mark.parametrize("cause", [None, tracesym.Reason.DAMAGED, tracesym.Reason.INCOMPLETE])
def test_a_failure_that_only_a_predicted_address_causes_is_not_reported(monkeypatch, cause):
    sizes, lookup = {}, elf.lookup

    def failing_in_larger_batches(request, path):
        if len(request.vaddrs) <= sizes.setdefault(path, len(request.vaddrs)):
            return lookup(request, path)
        if cause is None:
            raise tracesym.SymbolFileError("damaged")
        return [tracesym.Answer((), "a fault", (), cause)] * len(request.vaddrs)

    monkeypatch.setattr(elf, "lookup", failing_in_larger_batches)
    predict_also(monkeypatch, 1)
    alone, ahead = (tracesym.read(SHOP_TRACE, SHOP_SYMBOLS, jobs=jobs) for jobs in (1, 4))
    assert ahead.coverage == alone.coverage


def test_a_lookup_stops_when_the_read_fails(monkeypatch):
    has_begun, outcomes = threading.Event(), []

    def slow(request, path):
        has_begun.set()
        try:
            threads.result_of(Future())
        except CancelledError:
            outcomes.append("stopped")
            raise

    def interrupt(task, done, total):
        assert has_begun.wait(60)
        raise KeyboardInterrupt

    monkeypatch.setattr(elf, "lookup", slow)
    with pytest.raises(KeyboardInterrupt):
        tracesym.read(SHOP_TRACE, SHOP_SYMBOLS / "shop", jobs=2, progress=interrupt)
    assert outcomes == ["stopped"]


def test_the_preview_stops_at_its_limit(monkeypatch):
    every = predicted(trace_of("continuous"))
    monkeypatch.setattr(preview, "_CHUNK_BYTES", 100)
    monkeypatch.setattr(preview, "_MOST_FRAMES", 1)
    assert set() < predicted(trace_of("continuous")) < every


def test_damage_that_stops_the_preview_is_reported_by_the_full_read(cli):
    Path("trace").write_bytes(SHOP_TRACE.read_bytes() + b"\x0a\x02\x62\x7f" + bytes(20))
    with pytest.raises(tracesym.InputError):
        predicted("trace")
    alone, ahead = (cli("top", "trace", "-s", SHOP_SYMBOLS, "-j", jobs) for jobs in "14")
    assert (ahead.code, ahead.raw, ahead.err) == (alone.code, alone.raw, alone.err)
    assert "is damaged" in ahead.err


def test_a_file_that_only_the_prediction_needs_is_still_reported_as_unused(cli, monkeypatch):
    right = preview.preview_frames
    monkeypatch.setattr(preview, "preview_frames", lambda _: right(Origin(SHOP_TRACE)))
    flags = trace_of("c-gcc"), "-s", SHOP_SYMBOLS / "shop", "--no-cache"
    alone, ahead = (cli("doctor", *flags, "--json", "-j", jobs) for jobs in "14")
    assert ahead.raw == alone.raw and b"it has build id" in ahead.raw
