"""The time and memory of each job on real JVM heap dumps of 1 and 10 million objects."""

import subprocess
from pathlib import Path

from measuring import TRACESYM, cpu_and_megabytes, print_header, print_row, verdict

_MOST_BYTES_PER_OBJECT = 150
_OBJECTS_PER_SESSION, _DUMPS = 5, 3
_PROGRAM = """
import java.util.*;
public class Heap {
  static class Session { Object previous, owner = Heap.class; long[] data = new long[2]; }
  static Map<String, Session> sessions = new HashMap<>();
  public static void main(String[] words) throws Exception {
    var jvm = java.lang.management.ManagementFactory.getPlatformMXBean(
        com.sun.management.HotSpotDiagnosticMXBean.class);
    var random = new Random(0);
    for (int dump = 1; dump < words.length; dump++) {
      while (sessions.size() < Long.parseLong(words[0]) * (dump + 7) / (words.length + 6)) {
        Session session = new Session();
        session.previous = sessions.get("user" + random.nextInt(sessions.size() + 1));
        sessions.put("user" + sessions.size(), session);
      }
      jvm.dumpHeap(words[dump], true);
    }
  }
}
"""


def run(scratch: Path) -> None:
    (source := scratch / "Heap.java").write_text(_PROGRAM)
    costs: dict[str, list[tuple[float, float]]] = {}
    for count in (0, 10**6, 10**7):
        dumps = [scratch / f"{count}-{number}.hprof" for number in range(_DUMPS)]
        sessions = str(count // _OBJECTS_PER_SESSION)
        subprocess.run(["java", "-Xmx3g", source, sessions, *dumps], check=True)
        jobs: dict[str, list[str | Path]] = {
            "`info`": ["info", dumps[-1]],
            "`retainers`": ["retainers", dumps[-1]],
            f"`leaks` of {_DUMPS} dumps": ["leaks", *dumps],
            "`to-pprof`": ["to-pprof", dumps[-1], "-o", scratch / "heap.pb.gz"],
        }
        for job, words in jobs.items():
            costs.setdefault(job, []).append(cpu_and_megabytes([TRACESYM, *words, "--no-discover"]))
        for dump in dumps:
            dump.unlink()
    print_header("Job", "1 million objects", "10 million", "Bytes for each added object", "Result")
    for job, ((_, base), *sized) in costs.items():
        each = sized[0][1] - base, (sized[1][1] - base) / 10
        figures = (f"{cpu:.1f} s, {memory:.0f} MB" for cpu, memory in sized)
        is_met = max(each) <= _MOST_BYTES_PER_OBJECT and sized[1][1] <= 1500
        print_row(job, *figures, "{:.0f} and {:.0f}".format(*each), verdict(is_met))
