"""The names of processes and threads, which a trace gives in several ways or not at all."""

from collections import defaultdict
from typing import NamedTuple

from tracesym._proto import packets_pb2 as pb
from tracesym.model.frames import text_of


class Process(NamedTuple):
    """A process. Its name is empty if the trace does not give one."""

    pid: int
    name: str
    threads: dict[int, str]
    """Names by thread id."""
    machine_id: int = 0


class ProcessNames:
    """For a process, the process tree beats a descriptor. For a thread it is the reverse."""

    def __init__(self) -> None:
        self._listed: dict[tuple[int, int], str] = {}
        self._described: dict[tuple[int, int], str] = {}
        self._listed_threads: dict[tuple[int, int], dict[int, str]] = defaultdict(dict)
        self._described_threads: dict[tuple[int, int], dict[int, str]] = defaultdict(dict)

    def add_tree(self, tree: pb.ProcessTree, machine_id: int) -> None:
        for process in tree.processes:
            if not process.cmdline:
                continue
            name = text_of(process.cmdline[0])
            if process.cmdline_is_comm:
                self._listed_threads[machine_id, process.pid][process.pid] = name
            elif len(process.cmdline) == 1:
                name = name.partition(" ")[0]
            self._listed[machine_id, process.pid] = name
        for thread in tree.threads:
            if thread.name:
                self._listed_threads[machine_id, thread.tgid][thread.tid] = text_of(thread.name)

    def add_process(self, process: pb.ProcessDescriptor, machine_id: int) -> None:
        if process.process_name:
            self._described[machine_id, process.pid] = text_of(process.process_name)

    def add_thread(self, thread: pb.ThreadDescriptor, machine_id: int) -> None:
        if thread.thread_name:
            names = self._described_threads[machine_id, thread.pid]
            names[thread.tid] = text_of(thread.thread_name)

    def process(self, machine_id: int, pid: int) -> Process:
        key = machine_id, pid
        name = self._listed.get(key) or self._described.get(key, "")
        threads = self._listed_threads.get(key, {}) | self._described_threads.get(key, {})
        return Process(pid, name, threads, machine_id)
