"""Reading pprof for tests, plainly and apart from the product's own code."""

import gzip
import io
from collections import Counter
from pathlib import Path

import tracesym
from tests.support.data import SHOP
from tests.support.programs import program, run
from tracesym._proto import pprof_pb2


class Pprof:
    def __init__(self, source):
        if isinstance(source, tracesym.Profile):
            tracesym.write_pprof(source, stream := io.BytesIO())
            source = stream.getvalue()
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
        self.message = pprof_pb2.Profile.FromString(
            gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        )
        self.strings = [text.decode() for text in self.message.string_table]
        self.types = [
            (self.strings[t.type], self.strings[t.unit]) for t in self.message.sample_type
        ]
        comments = (self.strings[index] for index in self.message.comment)
        self.comments = [comment for comment in comments if not comment.startswith("#")]
        self.functions = {function.id: function for function in self.message.function}
        self.mappings = {mapping.id: mapping for mapping in self.message.mapping}
        self.locations = {location.id: location for location in self.message.location}
        self._frames = {each.id: self._frame(each) for each in self.message.location}

    def stacks(self, **labels):
        """Values by stack. A frame is its library's path and its named lines."""
        totals = {}
        for sample in self.message.sample:
            if labels.items() <= self.labels(sample).items():
                stack = tuple(self._frames[each] for each in sample.location_id)
                before = totals.get(stack, [0] * len(sample.value))
                totals[stack] = [a + b for a, b in zip(before, sample.value, strict=True)]
        return {stack: values for stack, values in totals.items() if any(values)}

    def labels(self, sample):
        return {self.strings[x.key]: self.strings[x.str] or x.num for x in sample.label}

    def total(self, column=-1):
        return sum(sample.value[column] for sample in self.message.sample)

    def by_function(self, column=-1):
        """Each function's total, what it calls included."""
        totals = Counter()
        for stack, values in self.stacks().items():
            for name in {line[0] for _, lines in stack for line in lines}:
                totals[name] += values[column]
        return totals

    def _frame(self, location):
        mapping = self.mappings.get(location.mapping_id)
        lines = []
        for line in location.line:
            function = self.functions[line.function_id]
            name, file = self.strings[function.name], self.strings[function.filename]
            if name:  # The peer gives an unnamed frame an empty line, and an unknown file `??`.
                lines.append((name, "" if file == "??" else file, line.line))
        return self.strings[mapping.filename] if mapping else "", tuple(lines)


def heap_of(trace, *symbols, **choices):
    return Pprof(tracesym.symbolize(tracesym.load(trace), symbols).heap(**choices))


SHOP_STACKS = Pprof(SHOP / "peer/heap_dump.1.15.libc.malloc.pb").stacks()
"""What the peer makes of the example trace with its symbols."""


def go_pprof(*arguments):
    return run(program("go"), "tool", "pprof", *arguments)
