"""The perf records that change what a process is called, or what it has in memory."""

from typing import NamedTuple, TypeAlias

from tracesym.model.frames import KERNEL_PATH


class Inode(NamedTuple):
    """The identity of a mapped file on the recorded machine. An unknown field is 0."""

    device: int
    number: int
    generation: int


NO_INODE = Inode(0, 0, 0)


class Map(NamedTuple):
    start: int
    end: int
    offset: int
    path: str
    build_id: bytes = b""
    is_jit: bool = False
    inode: Inode = NO_INODE

    @property
    def is_kernel_image(self) -> bool:
        return self.path.startswith(KERNEL_PATH)


class Mapped(NamedTuple):
    time: int
    pid: int
    map: Map


class Forked(NamedTuple):
    time: int
    pid: int
    tid: int
    parent_pid: int
    parent_tid: int
    shares_maps: bool
    """False for a process that was running before the recording, whose maps are all listed."""

    @property
    def is_new_process(self) -> bool:
        return self.pid != self.parent_pid


class Named(NamedTuple):
    time: int
    pid: int
    tid: int
    name: str
    is_exec: bool


Change: TypeAlias = Mapped | Forked | Named
