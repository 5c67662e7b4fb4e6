"""Samples with lost or broken stacks, kept with thread and time to be counted after filtering."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from tracesym.core.ragged import Ints
from tracesym.model.notices import Notice


class SampleFault(NamedTuple):
    """A kind of fault that a sample can have, such as a lost or truncated stack."""

    template: Notice
    """The warning for this fault. Its message has `{count}` and `{total}` placeholders."""
    bearable_loss: float | None = None
    """The share of samples this fault may lose before totals are invalid. None if it loses none."""


class FaultySamples(NamedTuple):
    """A group of samples that have the same fault. Each column has a row for each sample."""

    fault: SampleFault
    event: str
    machine_id: int
    pids: Ints
    tids: Ints
    times: Ints
    program: int = 0


def sample_notices(counts: Iterable[tuple[SampleFault, int]], kept_count: int) -> list[Notice]:
    """Return one warning for each kind of sample fault. `kept_count` samples still have a stack."""
    sums: Counter[SampleFault] = Counter()
    for fault, count in counts:
        sums[fault] += count
    return [_notice(fault, count, kept_count) for fault, count in sums.items() if count]


def _notice(fault: SampleFault, count: int, kept_count: int) -> Notice:
    template, bearable_loss = fault
    if bearable_loss is None:
        return template._replace(message=template.message.format(count=count, total=kept_count))
    total = count + kept_count
    return template._replace(
        message=template.message.format(count=count, total=total),
        invalidates_totals=count / total > bearable_loss,
    )
