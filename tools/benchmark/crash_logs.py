"""Retracing with a very large R8 map, and grouping many crashes."""

import random
import sys
from functools import partial
from pathlib import Path

from measuring import TRACESYM, megabytes, paired, print_header, print_row, seconds, verdict

_SYMBOLS = Path(__file__).resolve().parents[2] / "examples/cpu/symbols"
_SPIN = "/data/app/spin (BuildId: ed28aadd3a7d0dcd0261513e9243f070bc5d6625)"
_MAP_BYTES, _METHODS_OF_A_CLASS, _CAUSES = 200_000_000, 6, 40
_READ_LINES = "import sys\nfor line in open(sys.argv[1]): pass"


def run(scratch: Path, runs: int) -> None:
    class_count = _write_map(mapping := scratch / "mapping.txt")
    generator = random.Random(0)
    frames = (f"\tat o.c{generator.randrange(class_count)}.m1(SourceFile:2)\n" for _ in range(100))
    (log := scratch / "java.txt").write_text("java.lang.Error\n" + "".join(frames))
    stack: list[str | Path] = [TRACESYM, "stack", log, "--mapping", mapping, "--no-discover"]
    reading: list[str | Path] = [sys.executable, "-c", _READ_LINES, mapping]
    ours, theirs = paired(partial(seconds, stack), partial(seconds, reading), runs)
    memory = megabytes(stack)[0]
    print_header("Job", "Seconds", "Reading the map's lines", "Ratio", "Memory", "Result")
    print_row(
        f"stack, with a 200 MB map of {class_count:,} classes",
        *(f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.1f}", f"{memory:.0f} MB"),
        verdict(ours <= 3 * theirs and memory < 300),
    )

    commands: list[list[str | Path]] = []
    for count in (10_000, 1000):
        (folder := scratch / f"crashes-{count}").mkdir()
        for number in range(count):
            (folder / f"{number}.txt").write_text(_crash(number))
        flags = "-s", _SYMBOLS, "--mapping", mapping, "--no-discover"
        commands.append([TRACESYM, "crashes", folder, *flags])
    long, short = paired(partial(seconds, commands[0]), partial(seconds, commands[1]), runs)
    much, little = (megabytes(command)[0] for command in commands)
    print_header("Job", "Seconds", "Growth", "Memory", "Result")
    print_row(
        "crashes, from 1,000 to 10,000 files",
        *(f"{short:.2f} to {long:.2f}", f"{long / short:.1f}", f"{little:.0f} to {much:.0f} MB"),
        verdict(long <= 10 * short),
    )


def _write_map(path: Path) -> int:
    """Write a map whose lines are as long as a real app's. Return the number of its classes."""
    count = 0
    with path.open("w") as file:
        file.write('# {"id":"com.android.tools.r8.mapping","version":"2.2"}\n')
        while file.tell() < _MAP_BYTES:
            file.write(f"com.example.feature{count % 99}.SomeViewModel{count} -> o.c{count}:\n")
            file.write(f'# {{"id":"sourceFile","fileName":"SomeViewModel{count}.kt"}}\n')
            for n in range(_METHODS_OF_A_CLASS):
                file.write(
                    f"    1:4:int com.example.core.Helpers.clamp(java.lang.String):9:12 -> m{n}\n"
                    f"    1:4:void onEvent{n}(com.example.core.Event,java.util.List):31 -> m{n}\n"
                    f"    5:9:void onEvent{n}(com.example.core.Event,java.util.List):2:6 -> m{n}\n"
                )
            count += 1
    return count


def _crash(number: int) -> str:
    """Return a native or a Java crash of 30 frames, as logcat shows it."""
    cause, pid = number % _CAUSES, 1000 + number
    if cause % 2:
        tag, lines = "AndroidRuntime", ["FATAL EXCEPTION: main", "java.lang.Error: boom"]
        lines += [f"\tat o.c{cause + depth}.m1(SourceFile:2)" for depth in range(30)]
    else:
        tag, lines = "DEBUG", ["*** " * 16, f"pid: {pid}, tid: {pid}", "signal 6 (SIGABRT)"]
        lines += [f"#{n:02} pc {0x2000 + 16 * (cause + n):016x}  {_SPIN}" for n in range(30)]
    return "".join(f"03-02 09:14:07.001 {pid} {pid} E {tag}: {line}\n" for line in lines)
