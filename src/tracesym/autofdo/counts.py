"""AutoFDO's text format for address, range and branch counts, as `simpleperf inject` writes it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from tracesym.base.errors import InputError

_HEX, _COUNT = r"(?:0x)?([0-9a-f]{1,16})", r"\s*:\s*(\d{1,20})"
_SECTIONS = {
    "range": re.compile(rf"{_HEX}-{_HEX}{_COUNT}", re.IGNORECASE),
    "address": re.compile(rf"{_HEX}{_COUNT}", re.IGNORECASE),
    "branch": re.compile(rf"{_HEX}->{_HEX}{_COUNT}", re.IGNORECASE),
}
_BUILD_ID = re.compile(r"//\s*build_id:\s*(?:0x)?((?:[0-9a-fA-F]{2})*)")


@dataclass
class Counts:
    """One binary's AutoFDO counts. Addresses are file offsets, and a range includes both ends."""

    ranges: Counter[tuple[int, ...]] = field(default_factory=Counter)
    addresses: Counter[tuple[int, ...]] = field(default_factory=Counter)
    branches: Counter[tuple[int, ...]] = field(default_factory=Counter)
    build_id: bytes = b""
    path: str = ""

    @property
    def sections(self) -> tuple[Counter[tuple[int, ...]], ...]:
        return self.ranges, self.addresses, self.branches


def starts_like_counts(head: bytes) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*(//|\d+\s*(\n|$))[\t\n\r -~]*$", head[:64]))


def parse_counts(text: str, name: str) -> list[Counts]:
    """Parse AutoFDO's text into counts per binary. simpleperf names each in a trailing comment."""
    numbered = ((number, line.strip()) for number, line in enumerate(text.splitlines(), 1))
    lines = ((number, line) for number, line in numbered if line)
    blocks: list[Counts] = []
    for number, line in lines:
        if line.isdecimal() or not (blocks or line.startswith("//")):
            blocks.append(_block((number, line), lines, name))
        elif blocks and (build_id := _BUILD_ID.fullmatch(line)):
            blocks[-1].build_id = bytes.fromhex(build_id[1])
        elif blocks and line.startswith("//"):
            blocks[-1].path = line[2:].strip()
        elif any(pattern.fullmatch(line) for pattern in _SECTIONS.values()):
            raise InputError(f"{name}, line {number}: more records than the section's count says")
    if not blocks:
        raise InputError(f"{name}: holds no counts")
    return blocks


def _block(first: tuple[int, str], lines: Iterator[tuple[int, str]], name: str) -> Counts:
    def matched(
        pattern: re.Pattern[str], what: str, given: tuple[int, str] | None = None
    ) -> re.Match[str]:
        if (numbered := given or next(lines, None)) is None:
            raise InputError(f"{name}: ends where {what} should follow")
        if not (match := pattern.fullmatch(numbered[1])):
            raise InputError(f"{name}, line {numbered[0]}: {numbered[1][:40]!r} is not {what}")
        return match

    counts = Counts()
    for (kind, pattern), section in zip(_SECTIONS.items(), counts.sections, strict=True):
        given = first if section is counts.ranges else None
        heading = matched(re.compile(r"\d{1,12}"), f"the count of {kind} records", given)
        for _ in range(int(heading[0])):
            *addresses, count = matched(pattern, f"a record of one {kind}").groups()
            section[tuple(int(address, 16) for address in addresses)] += int(count)
    return counts


def format_counts(counts: Counts) -> Iterator[str]:
    for section, joint in zip(counts.sections, ("-", "", "->"), strict=True):
        yield str(len(section))
        for addresses, count in sorted(section.items()):
            yield f"{joint.join(f'{address:x}' for address in addresses)}:{count}"
