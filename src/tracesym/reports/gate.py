"""Verdicts for CI. A recording that cannot bear one never passes."""

from collections.abc import Iterable
from typing import NamedTuple

from tracesym.model.notices import Notice


class Gate(NamedTuple):
    """Whether it `passed`, the `threshold` that it was held to, and the `reason`, in words."""

    passed: bool
    threshold: str
    reason: str


def refusal(threshold: str, faults: Iterable[Notice]) -> Gate | None:
    spoilers = [fault.message.rstrip(".") for fault in faults if fault.invalidates_totals]
    return Gate(False, threshold, f"no verdict is possible. {spoilers[0]}") if spoilers else None
