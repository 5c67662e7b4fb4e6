"""The labels that say whose a sample is."""

from typing import NamedTuple, TypeAlias

CPU_KEY, CPU_UNIT = "cpu", "count"
"""Ours is text. In a pprof file it is a number, since `-tagfocus=cpu=1` matches only those."""


class Label(NamedTuple):
    """A `key` and its `value`, as in pprof. A number may have a `unit`."""

    key: str
    value: str | int
    unit: str = ""


Labels: TypeAlias = tuple[Label, ...]


class Task(NamedTuple):
    """The keys under which a process or a thread is labelled."""

    name_key: str
    id_key: str

    def labels(self, name: str, number: int) -> Labels:
        """pprof groups by one label, so one with no name gets its id for a name."""
        return Label(self.name_key, name or f"{self.id_key} {number}"), Label(self.id_key, number)

    def of(self, labels: Labels) -> tuple[str, str | int | None]:
        """The name, which is empty if it only stands in for one, and the id."""
        known = {label.key: label.value for label in labels}
        name, number = str(known.get(self.name_key, "")), known.get(self.id_key)
        return "" if name == f"{self.id_key} {number}" else name, number

    def title(self, labels: Labels) -> str:
        name, number = self.of(labels)
        if number is None:
            return name
        return f"{name} ({number})" if name else f"{self.id_key} {number}"


PROCESS, THREAD = Task("process", "pid"), Task("thread", "tid")


def without_ids(labels: Labels) -> Labels:
    """Those that mean the same in another recording."""
    nameless = [task.name_key for task in (PROCESS, THREAD) if not task.of(labels)[0]]
    dropped = {"pid", "tid", "cpu", "machine", *nameless}
    return tuple(label for label in labels if label.key not in dropped)


def process_name(labels: Labels) -> str:
    """Return the process's name, or else its pid. An `.hprof` file has neither."""
    name, pid = PROCESS.of(labels)
    return name or (f"pid {pid}" if pid else "")
