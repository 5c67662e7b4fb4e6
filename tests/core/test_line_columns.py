"""Lines as columns give what plain lists of tuples give."""

import random

import numpy as np
import pytest

from tracesym import Answer, Library, Line
from tracesym.model.line_columns import FILE, LINE, LineColumns
from tracesym.model.lookups import Answers


def some_lines(generator, count):
    def line():
        function, file, system_name = generator.choices(["", "a", "b", f"c{count}"], k=3)
        return Line(function, file, generator.randint(-1, 2), system_name, 2**40, 5, 6)

    chains = [tuple(line() for _ in range(generator.randrange(4))) for _ in range(count // 2 + 1)]
    return generator.choices(chains, k=count)


@pytest.mark.parametrize("seed", range(40))
def test_any_run_of_steps_agrees_with_a_list(seed):
    generator = random.Random(seed)
    columns = LineColumns.of(listed := some_lines(generator, seed % 12))
    for _ in range(8):
        rows = np.array(generator.sample(range(len(listed)), len(listed) // 2), int)
        others = some_lines(generator, len(rows))
        match generator.randrange(6):
            case 0:
                columns, listed = columns.take(rows).compacted(), [listed[row] for row in rows]
            case 1:
                columns = columns.replaced(rows, others)
                for row, other in zip(rows, others, strict=True):
                    listed[row] = other
            case 2:
                parts = LineColumns.blank(1), LineColumns.of(others), columns
                columns, listed = LineColumns.joined(parts), [(), *others, *listed]
            case 3:
                columns = columns.only(columns.cells[:, LINE] != 1)
                listed = [tuple(line for line in lines if line.line != 1) for lines in listed]
            case 4:
                columns = columns.changed(lambda lines: lines[::-1])
                listed = [lines[::-1] for lines in listed]
            case 5:
                (cells := columns.take(rows).outermost())[:, LINE] = 99
                columns = columns.with_outermost(rows, cells)
                for row in rows:
                    *inner, outer = listed[row] or [Line("")]
                    listed[row] = (*inner, outer._replace(line=99))
        assert list(columns) == listed
        assert columns.are_present.tolist() == [bool(lines) for lines in listed]
        assert columns.innermost(LINE).tolist() == [it[0].line if it else 0 for it in listed]
        assert columns.have_any(FILE).tolist() == [any(x.file for x in it) for it in listed]


def test_answers_keep_their_faults_and_checksums():
    line, dwo = Line("f", "a.c", 3), Library("a.dwo", b"")
    first = [Answer((line,), checksums=(("a.c", b"sum"),)), Answer((), "lacking", (dwo,)), Answer()]
    assert Answers.of(first) == first
    second = [Answer((Line("g"),)), Answer((), "broken")]
    assert Answers.of(first).replaced([1, 2], Answers.of(second)) == [first[0], *second]
