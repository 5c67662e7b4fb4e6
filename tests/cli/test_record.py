"""`record`, against a stand-in for adb that hands back real traces."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from google.protobuf import text_format
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import TraceConfig

import tracesym
from tests.support import adb, made
from tests.support.data import ROOT, trace_of
from tests.support.graphs import graph_trace
from tests.support.systems import needs_posix
from tracesym.recorder.adb import find_device

APP = "com.shop"
STARTUP = (ROOT / "examples/startup/slow.pftrace").read_bytes()
needs_a_shell = needs_posix("a POSIX shell for the stand-in")


class Phone:
    def __init__(self, home):
        self.home = home
        self._state = {
            "devices": {"A1": "device"},
            "ro.build.version.sdk": "34",
            "ro.build.type": "user",
            "package": APP,
            "flags": "DEBUGGABLE",
            "activities": [f"{APP}/leakcanary.internal.Launcher", f"{APP}/.Main$Inner"],
            "seconds": 0.2,
        }
        for folder in ("bin", "system", "traces", "proc"):
            (home / folder).mkdir(parents=True)
        for path in ("bin/adb", *(f"system/{name}" for name in adb.DEVICE_PROGRAMS)):
            command = shlex.join([sys.executable, "-IS", adb.__file__, Path(path).name])
            (home / path).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (home / path).chmod(0o755)
        (home / "running").touch()
        (home / "calls").touch()
        self.hand_back(HEAP)
        self.set()

    def hand_back(self, trace):
        (self.home / "trace").write_bytes(trace)

    def set(self, changes=(), **more):
        self._state |= dict(changes, **more)
        (self.home / "phone.json").write_text(json.dumps(self._state, default=str))

    def calls(self, *programs):
        every = map(json.loads, (self.home / "calls").read_text().splitlines())
        return [call for call in every if call[0] in programs]

    @property
    def sources(self):
        config = TraceConfig.FromString((self.home / "config").read_bytes())
        return {source.config.name: source.config for source in config.data_sources}

    @property
    def traces(self):
        return list((self.home / "traces").iterdir())


@pytest.fixture
def phone(tmp_path_factory, monkeypatch):
    phone = Phone(tmp_path_factory.mktemp("phone"))
    monkeypatch.setenv("PHONE", str(phone.home))
    monkeypatch.setenv("PATH", f"{phone.home}/bin:{os.defpath}")
    monkeypatch.setattr("tracesym.recorder.session._POLL_SECONDS", 0.02)
    monkeypatch.setattr("tracesym.recorder.session._START_SECONDS", 0)
    return phone


def of_the_app(content):
    """Return a real trace, with its process renamed to the app."""
    (process,) = tracesym.load(content).processes
    return content + made.trace(made.process(process.pid, APP))


HEAP = of_the_app(trace_of("plateau").read_bytes())


def wait_until(is_done):
    deadline = time.monotonic() + 60
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def next_commands(outcome):
    return [shlex.split(line)[1:] for line in outcome.err.partition("Run next\n")[2].splitlines()]


def in_the_background(phone):
    """Start a long recording in a process group of its own, as a terminal does."""
    phone.set(seconds=60)
    command = sys.executable, "-m", "tracesym", "record", "heap", APP, "-o", "t"
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)


@needs_a_shell
@pytest.mark.parametrize(
    ("kind", "trace", "source", "answer"),
    [
        ("heap", HEAP, "android.heapprofd", "1 leak over 17 dumps"),
        (
            "java-heap",
            of_the_app(graph_trace({1: ("A", 8, [])}, [1])),
            "android.java_hprof",
            "1 x A",
        ),
        ("cpu", of_the_app(trace_of("cpu").read_bytes()), "linux.perf", "cpu: 1.90 s in all"),
        ("startup", STARTUP, "linux.ftrace", "Analytics.init"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_each_kind_leads_to_its_answer(cli, phone, kind, trace, source, answer):
    phone.hand_back(trace)
    outcome = cli("record", kind, APP)
    assert (outcome.code, outcome.out) == (0, f"{APP}.{kind}.pftrace\n")
    assert Path(outcome.out.strip()).read_bytes() == trace and not phone.traces
    assert APP in str(phone.sources[source]) and "linux.process_stats" in phone.sources
    assert answer in cli(*next_commands(outcome)[0]).out
    assert "setprop" not in str(phone.calls("adb")) and "Manifest" not in outcome.err


@needs_a_shell
@pytest.mark.parametrize(
    ("arguments", "order"),
    [
        (["startup"], ["force-stop", "-c", "start"]),
        (["heap", "--launch"], ["force-stop", "-c", "start"]),
        (["java-heap", "--launch"], ["force-stop", "start", "-c"]),
        (["cpu"], ["-c"]),
    ],
)
def test_the_app_is_launched_at_the_right_moment(cli, phone, arguments, order):
    cli("record", *arguments, APP)
    assert [call[1] for call in phone.calls("am", "perfetto")] == order
    assert phone.calls("perfetto")[0][-1] == "--background-wait"
    assert {call[-1] for call in phone.calls("am")} <= {APP, f"{APP}/.Main$Inner"}


@needs_a_shell
def test_a_start_up_on_android_12_has_only_slices(cli, phone):
    phone.set({"ro.build.version.sdk": "31"})
    phone.hand_back(STARTUP)
    outcome = cli("record", "startup", APP)
    assert outcome.code == 0 and "only slices" in outcome.err and "linux.perf" not in phone.sources


@needs_a_shell
@pytest.mark.parametrize(
    ("kind", "changes", "said"),
    [
        ("heap", {"devices": {}}, "no device is connected"),
        ("heap", {"devices": {"A1": "device", "B2": "offline"}}, "--serial: A1, B2"),
        ("heap", {"devices": {"A1": "unauthorized"}}, "allow USB debugging"),
        ("heap", {"devices": {"A1": "no permissions (missing udev rules?)"}}, "plugdev"),
        ("heap", {"ro.build.version.sdk": "28"}, "needs Android 10"),
        ("heap", {"ro.build.version.sdk": "29"}, "setprop persist.traced.enable 1"),
        ("java-heap", {"ro.build.version.sdk": "29"}, "needs Android 11"),
        ("cpu", {"ro.build.version.sdk": "32"}, "needs Android 13"),
        ("heap", {"package": f"{APP}.debug"}, "com.shop is not installed"),
        ("startup", {"activities": []}, "no launcher activity"),
        ("heap", {"perfetto_fails": True}, "did not start on the device: Failed to connect"),
        ("heap", {"writes_nothing": True}, "wrote nothing"),
    ],
)
def test_what_is_wrong_is_said_and_nothing_is_left(cli, phone, kind, changes, said):
    phone.set(changes)
    outcome = cli("record", kind, APP)
    assert outcome.code == 3 and said in outcome.err and "stays on the device" not in outcome.err
    assert not os.listdir() and not phone.traces


@needs_a_shell
def test_adb_is_found_in_the_sdk_and_a_device_by_its_serial(cli, phone, monkeypatch):
    monkeypatch.setenv("PATH", "nothing")
    assert "adb was not found" in cli("record", "heap", APP).err
    (phone.home / "bin").rename(phone.home / "platform-tools")
    monkeypatch.setenv("ANDROID_HOME", str(phone.home))
    monkeypatch.setenv("ANDROID_SERIAL", "C3")
    phone.set(devices={"A1": "offline", "B2": "device"})
    assert "C3 is not connected. Connected: A1, B2" in cli("record", "heap", APP).err
    assert cli("record", "heap", APP, "--serial", "B2").code == 0


@needs_a_shell
@pytest.mark.parametrize(("build", "is_warned"), [("user", True), ("userdebug", False)])
def test_an_app_that_may_not_be_profileable(cli, phone, build, is_warned):
    phone.set({"ro.build.type": build}, flags="")
    phone.hand_back(trace_of("no-match").read_bytes())
    outcome = cli("record", "heap", APP, "-o", "t")
    before, _, after = outcome.err.partition("Recording for")
    line = '<profileable android:shell="true"/>'
    assert (line in before, line in after, outcome.code) == (is_warned, is_warned, 4)


@needs_a_shell
def test_an_app_that_does_not_run(cli, phone):
    (phone.home / "running").unlink()
    assert "Start it, and record again" in cli("record", "java-heap", APP).err
    assert "Start it once the recording has begun" in cli("record", "heap", APP).err
    phone.set(launch_fails=True)
    outcome = cli("record", "startup", APP)
    assert "class does not exist" in outcome.err and "has no start-up" in outcome.err


@needs_a_shell
def test_the_faults_of_the_trace_are_shown(cli, phone):
    phone.hand_back(trace_of("buffer-overrun").read_bytes())
    said = cli("record", "heap", APP, "-o", "t").err
    notices = json.loads(cli("info", "t", "--json").out)["notices"]
    assert notices and all(notice["message"] in said for notice in notices)


@needs_a_shell
def test_ctrl_c_ends_the_recording_and_keeps_it(phone):
    with in_the_background(phone) as process:
        assert "Recording for 120 s" in process.stderr.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert "tracesym leaks t" in process.stderr.read()
    assert process.returncode == 0 and Path("t").read_bytes() == HEAP


@needs_a_shell
def test_after_the_cable_is_pulled_the_message_fetches_the_trace(phone):
    with in_the_background(phone) as process:
        assert "Recording for 120 s" in process.stderr.readline()
        (unplugged := phone.home / "unplugged").touch()
        said = process.stderr.read()
    assert process.returncode == 3 and not os.listdir()
    unplugged.unlink()
    (running,) = (phone.home / "proc").iterdir()
    os.kill(int(running.name), signal.SIGTERM)
    wait_until(lambda: not running.exists())
    (command,) = (line for line in said.splitlines() if line.startswith("  adb "))
    subprocess.run(command, shell=True, check=True)
    assert Path("t").read_bytes() == HEAP


@needs_a_shell
@pytest.mark.parametrize(("number", "start_seconds"), [(signal.SIGINT, 30), (signal.SIGTERM, 0)])
def test_a_run_that_is_ended_stops_perfetto(phone, number, start_seconds):
    phone.set(start_seconds=start_seconds)
    with in_the_background(phone) as process:
        wait_until(lambda: any((phone.home / "proc").iterdir()))
        os.killpg(process.pid, number)
        assert "adb -s A1 pull" in process.stderr.read()
    wait_until(lambda: phone.traces[0].read_bytes() == HEAP)
    assert process.returncode == 128 + number and "kill" in str(phone.calls("adb"))


@needs_a_shell
def test_a_device_that_is_offline_for_a_moment_is_asked_again(cli, phone):
    (phone.home / "offline_once").touch()
    assert cli("record", "heap", APP).code == 0 and "kill" not in str(phone.calls("adb"))


@needs_a_shell
def test_silence_at_the_start_deletes_nothing(cli, phone):
    phone.set(is_mute_at="base64")
    assert "did not answer" in cli("record", "heap", APP).err
    assert "rm -f" not in str(phone.calls("adb"))


@needs_a_shell
def test_another_apps_profile_is_no_success(cli, phone):
    phone.hand_back(trace_of("plateau").read_bytes())
    outcome = cli("record", "heap", APP)
    assert outcome.code == 4 and "no heap dump of com.shop" in outcome.err
    assert "Perfetto ended after" in outcome.err


@needs_a_shell
def test_only_the_apps_jank_is_suggested(cli, phone):
    samples = made.interned({1: "f"}), made.sample(1, pid=4021, tid=4021)
    phone.hand_back(STARTUP + made.trace(*samples))
    _, jank = next_commands(cli("record", "cpu", APP))
    assert jank[-1] == "4021" and cli(*jank).code == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ["heap", APP, "-o", "-"],
        ["heap", APP, "-o", "t", "--print-config"],
        ["startup", f"{APP}:remote"],
        ["heap", "a; touch made"],
    ],
)
def test_wrong_arguments_are_refused_before_adb_runs(cli, monkeypatch, arguments):
    monkeypatch.setenv("PATH", "nothing")
    assert cli("record", *arguments).code == 2


@needs_a_shell
@pytest.mark.parametrize(
    "failure", [{"pull_fails": "loudly"}, {"pull_fails": "silently"}, {"is_mute_at": "stat -c"}]
)
def test_a_failed_copy_loses_neither_the_trace_nor_an_earlier_file(cli, phone, failure):
    phone.set(failure, seconds=1)
    Path("t").write_text("earlier")
    outcome = cli("record", "heap", APP, "-o", "t")
    assert outcome.code == 3 and f"{phone.traces[0].name} t\n" in outcome.err
    assert Path("t").read_text() == "earlier"


@needs_a_shell
def test_the_output_is_checked_first_and_no_default_name_is_reused(cli, phone):
    assert cli("record", "heap", APP, "-o", "absent/t").code == 3 and not phone.calls("perfetto")
    names = [cli("record", "heap", APP).out.strip() for _ in range(2)]
    assert names == [f"{APP}.heap.pftrace", f"{APP}.heap-2.pftrace"]


@needs_a_shell
@pytest.mark.parametrize("name", ["a; touch made", "$(touch made)", "a'b\n"])
def test_a_name_stays_data(phone, name):
    find_device(None).run("pidof", name)
    assert phone.calls("pidof") == [["pidof", name]] and not os.listdir()


@pytest.mark.parametrize(
    ("kind", "flags", "fewest_dumps"),
    [
        ("heap", [], 20),
        ("heap", ["--duration", "5s"], 10),
        ("java-heap", [], 5),
        ("java-heap", ["--duration", "13"], 2),
    ],
)
def test_the_printed_config_has_enough_dumps_for_a_verdict(cli, kind, flags, fewest_dumps):
    printed = cli("record", kind, APP, "--print-config", *flags).out
    source = (config := text_format.Parse(printed, TraceConfig())).data_sources[0].config
    heap = source.heapprofd_config if kind == "heap" else source.java_hprof_config
    assert config.duration_ms // heap.continuous_dump_config.dump_interval_ms >= fewest_dumps
    assert max(it.config.target_buffer for it in config.data_sources) < len(config.buffers)


@pytest.mark.parametrize("duration", ["0", "10ms", "25h", "soon"])
def test_an_impossible_duration_is_refused(cli, duration):
    assert "from 1s to 24h" in cli("record", "cpu", APP, "--duration", duration).err
