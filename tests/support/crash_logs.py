"""Made-up crash reports, as lists of lines."""

from itertools import chain

import tracesym

PREFIXES = {
    "threadtime": "03-02 09:14:07.001  {pid}  {pid} E {tag}: ",
    "with uid": "2026-03-02 09:14:07.001 +0100 u0_a12 {pid} {pid} E {tag}: ",
    "brief": "E/{tag}( {pid}): ",
    "time": "03-02 09:14:07.001 E/{tag}( {pid}): ",
    "old studio": "2026-03-02 09:14:07.001 {pid}-{pid}/com.x E/{tag}: ",
    "epoch": "1772442847.001  {pid}  {pid} E {tag}: ",
    "monotonic": "   812.001  {pid}  {pid} E {tag}: ",
    "time with uid": "03-02 09:14:07.001 E/{tag}(u0_a12: {pid}): ",
    "thread": "E(  {pid}:  {pid}) ",
    "unity": "2026/03/02 09:14:07.001 {pid} {pid} Error {tag} ",
    "in a ci log": "2026-03-02T09:14:07.1234567Z 03-02 09:14:07.001  {pid}  {pid} E {tag}: ",
    "from grep": "log.txt:12:03-02 09:14:07.001  {pid}  {pid} E {tag}: ",
    "studio without date and package": "09:14:07.001  {pid}-{pid}  {tag}    E  ",
    "studio": "2026-03-02 09:14:07.001  {pid}-{pid}  {tag}    com.x    E  ",
}


def logged(lines, tag="AndroidRuntime", pid=7, style="threadtime"):
    return [PREFIXES[style].format(tag=tag, pid=pid) + line for line in lines]


def java(*functions, pid=7, thrown="java.lang.Error: boom"):
    frames = [f"\tat {function}(A.java:1)" for function in functions]
    return ["FATAL EXCEPTION: main", f"Process: com.x, PID: {pid}", thrown, *frames]


def native(*functions, pid=7, time="", message=""):
    return [
        "*** " * 15 + "***",
        *([f"Timestamp: 2026-03-02 {time}+0100"] if time else []),
        f"pid: {pid}, tid: {pid}, name: x  >>> com.x <<<",
        "signal 6 (SIGABRT), code -1 (SI_QUEUE), fault addr --------",
        *([f"Abort message: '{message}'"] if message else []),
        "backtrace:",
        "  #00 pc 00001000  /apex/com.android.runtime/lib64/bionic/libc.so (abort+164)",
        *(
            f"  #{n:02} pc 00001000  /data/app/libx.so ({it}+4)"
            for n, it in enumerate(functions, 1)
        ),
    ]


def dump(*threads, pid=7, process="com.x"):
    heading = f"----- pid {pid} at 2026-03-02 09:14:07 -----", f"Cmd line: {process}"
    return [*heading, *chain.from_iterable(threads), f"----- end {pid} -----"]


def thread(number, function, *locks):
    name = "main" if number == 1 else f"t{number}"
    locks = [f"  - {lock}" for lock in locks]
    return [f'"{name}" prio=5 tid={number} Blocked', f"  at com.x.A.{function}(A.java:1)", *locks]


def crashes(*logs):
    return tracesym.crashes(["\n".join(lines).encode() for lines in logs])


def titles(*logs):
    return {group.title: group.count for group in crashes(*logs).groups}
