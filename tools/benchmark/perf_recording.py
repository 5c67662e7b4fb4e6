"""`top` of a million samples against `perf report`, and unwinding against `perf script`."""

import subprocess
from pathlib import Path

from measuring import TRACESYM, megabytes, paired, print_header, print_row, seconds, verdict

import tracesym

_PROGRAM = Path(__file__).resolve().parents[2] / "examples/cpu/src/spin.cc"
_SAMPLES, _PERIOD_NANOSECONDS = 1_000_000, 25_000
_WORDS = """\
#include <map>
#include <regex>
#include <sstream>
int main() {
  for (;;) {
    std::map<std::string, int> counts;
    std::regex word("([a-z]+)([0-9]+)");
    for (int i = 0; i < 2000; i++) {
      std::ostringstream text;
      text << "key" << i * 7919 % 1000;
      counts[text.str()] += std::regex_match(text.str(), word);
    }
  }
}
"""


def run(scratch: Path, runs: int) -> None:
    program, recording = scratch / "spin", scratch / "perf.data"
    flags = "-g", "-O2", "-fno-omit-frame-pointer", "-pthread", "-Wl,--build-id"
    subprocess.run(["g++", *flags, _PROGRAM, "-o", program], check=True)
    duration = _SAMPLES * _PERIOD_NANOSECONDS // 10**9
    loop = "timeout", str(duration), "sh", "-c", 'while :; do "$0"; done', program
    record = "perf", "record", "-qN", "-g", "-e", "cpu-clock", "-c", str(_PERIOD_NANOSECONDS)
    subprocess.run([*record, "-o", recording, *loop], stdout=subprocess.DEVNULL, check=False)
    count = sum(map(len, tracesym.load(recording).samples))
    ours, theirs = paired(
        lambda: seconds([TRACESYM, "top", recording, "-s", program, "--no-discover", "--no-cache"]),
        lambda: seconds(["perf", "report", "--stdio", "--no-children", "-i", recording]),
        runs,
    )
    print_header("Samples", "`top`", "`perf report --stdio --no-children`", "Ratio", "Result")
    figures = f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}"
    print_row(f"{count:,}", *figures, verdict(ours <= theirs))
    _run_unwinding(scratch, runs)


def _run_unwinding(scratch: Path, runs: int) -> None:
    source, program, recording = scratch / "words.cc", scratch / "words", scratch / "dwarf.data"
    source.write_text(_WORDS)
    subprocess.run(["g++", "-g", "-O2", "-Wl,--build-id", source, "-o", program], check=True)
    record = "perf", "record", "-qN", "-e", "cpu-clock", "--call-graph", "dwarf", "-m", "8M"
    subprocess.run([*record, "--max-size", "200M", "-o", recording, program], check=False)
    folding = TRACESYM, "to-folded", recording, "-o", scratch / "folded", "--no-cache"
    script = "perf", "script", "-i", recording
    ours, plain = paired(lambda: seconds(folding), lambda: seconds([*script, "--no-inline"]), runs)
    inlined, memory = seconds([*script, "--inline"]), megabytes(folding)[0]
    print_header("Raw stacks", "`to-folded`", "`--no-inline`", "`--inline`", "Memory", "Result")
    times = f"{ours:.2f} s", f"{ours / plain:.2f} of it", f"{ours / inlined:.2f} of it"
    is_met = ours <= 1.5 * plain and ours < inlined and memory < 300
    print_row(
        f"{recording.stat().st_size / 1e6:.0f} MB", *times, f"{memory:.0f} MB", verdict(is_met)
    )
