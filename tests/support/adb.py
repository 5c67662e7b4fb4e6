"""A stand-in for adb, and for the programs of a device. It runs as a script, under each one's name.

The device's commands run in a real shell. `phone.json`, in the folder $PHONE, describes the device,
and every call is appended to `calls` there.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

DEVICE_PROGRAMS = "am", "cmd", "dumpsys", "getprop", "perfetto", "pidof", "pkill", "pm", "stat"


def on_the_phone(text):
    return text.replace("/data/misc/perfetto-traces", f"{HOME}/traces").replace(
        "/proc/", f"{HOME}/proc/"
    )


def adb(*words):
    if words == ("devices",):
        print("* daemon started successfully", file=sys.stderr)
        print("List of devices attached", *map("\t".join, PHONE["devices"].items()), "", sep="\n")
        return 0
    _, serial, verb, *rest = words
    if PHONE["devices"].get(serial) != "device" or (HOME / "unplugged").exists():
        return f"adb: device '{serial}' not found"
    if verb == "pull":
        if PHONE.get("pull_fails"):
            Path(rest[1]).write_bytes(b"half")
            return PHONE["pull_fails"] == "loudly" and "adb: error: failed to read all data"
        shutil.copyfile(on_the_phone(rest[0]), rest[1])
        return 0
    if PHONE.get("is_mute_at", "\0") in rest[0]:
        return 0
    if "test -d" in rest[0] and (HOME / "offline_once").exists():
        (HOME / "offline_once").unlink()
        return "adb: device offline"
    # As adb does, join the words with no quoting.
    variables = os.environ | {"PATH": f"{HOME}/system:{os.defpath}"}
    return subprocess.run(["sh", "-c", on_the_phone(" ".join(rest))], env=variables).returncode


def perfetto(*words):
    if words[-1] == "--background-wait" and int(PHONE["ro.build.version.sdk"]) < 33:
        return "perfetto: unrecognized option"
    (HOME / "config").write_bytes(sys.stdin.buffer.read())
    (output := Path(words[3])).touch()
    if PHONE.get("perfetto_fails"):
        return "Failed to connect to the tracing service"
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    if pid := os.fork():
        (HOME / f"proc/{pid}").mkdir()
        time.sleep(PHONE.get("start_seconds", 0))
        print("WARNING: linker: unused DT entry 1", pid, sep="\n")
        return 0
    os.setsid()
    os.closerange(0, 3)
    end = time.monotonic() + PHONE["seconds"]
    while time.monotonic() < end and not signal.sigpending():
        time.sleep(0.02)
    time.sleep(0.3)  # The last dump is written while Perfetto stops.
    output.write_bytes(b"" if PHONE.get("writes_nothing") else (HOME / "trace").read_bytes())
    (HOME / f"proc/{os.getpid()}").rmdir()
    return os._exit(0)


def am(verb, *words):
    if verb == "force-stop":
        (HOME / "running").unlink(missing_ok=True)
    elif words[-1] in PHONE["activities"] and not PHONE.get("launch_fails"):
        (HOME / "running").touch()
        print("Starting: Intent { ... }", "Status: ok", "Complete", sep="\n")
    else:
        print("Error: Activity class does not exist.")


def cmd(*words):
    print("\n".join(PHONE["activities"]) or "No activities found")


def dumpsys(*words):
    print(f"    flags=[ {PHONE['flags']} HAS_CODE ]")


def getprop(name):
    print(PHONE.get(name, ""))


def pidof(name):
    return print(4021) if (HOME / "running").exists() else 1


def pkill(_, pattern):
    if any(re.search(pattern, it.name) for it in (HOME / "traces").iterdir()):
        for process in (HOME / "proc").iterdir():
            os.kill(int(process.name), signal.SIGTERM)


def stat(_, layout, path):
    print(layout.replace("%s", str(os.path.getsize(path))))


def pm(_, package):
    return print("package:/data/app/base.apk") if package == PHONE["package"] else 1


if __name__ == "__main__":
    HOME = Path(os.environ["PHONE"])
    PHONE = json.loads((HOME / "phone.json").read_text())
    with (HOME / "calls").open("a") as calls:
        print(json.dumps(sys.argv[1:]), file=calls)
    sys.exit(globals()[sys.argv[1]](*sys.argv[2:]))
