"""The labels that say which process, thread and CPU a sample belongs to."""

from typing import NamedTuple, TypeAlias

CPU_KEY, CPU_UNIT = "cpu", "count"
"""In memory, the cpu label is a string. In pprof it is a number, so `-tagfocus=cpu=1` works."""


class Label(NamedTuple):
    """A sample's label: a `key` and its `value`, as in pprof. A numeric value may have a `unit`."""

    key: str
    value: str | int
    unit: str = ""


Labels: TypeAlias = tuple[Label, ...]


class Task(NamedTuple):
    """The label keys that hold the name and the id of a process or a thread."""

    name_key: str
    id_key: str

    def labels(self, name: str, number: int) -> Labels:
        """Label a process or thread with its name and id. A missing name becomes, say, `pid 7`."""
        return Label(self.name_key, name or f"{self.id_key} {number}"), Label(self.id_key, number)

    def of(self, labels: Labels) -> tuple[str, str | int | None]:
        """Return a process's or thread's name and id. A placeholder like `pid 7` becomes empty."""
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
    """Drop the labels that differ between recordings: ids, CPU, machine and placeholder names."""
    nameless = [task.name_key for task in (PROCESS, THREAD) if not task.of(labels)[0]]
    dropped = {"pid", "tid", "cpu", "machine", *nameless}
    return tuple(label for label in labels if label.key not in dropped)


def process_name(labels: Labels) -> str:
    """Return the process's name, or else its pid. An `.hprof` file has neither."""
    name, pid = PROCESS.of(labels)
    return name or (f"pid {pid}" if pid else "")
