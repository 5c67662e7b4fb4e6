"""Telling which build of a file each memory map of a perf recording holds."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

from tracesym.inputs.perf.changes import NO_INODE, Inode, Map, Mapped
from tracesym.inputs.perf.records import Records
from tracesym.inputs.perf.this_machine import ThisMachine
from tracesym.model.frames import KERNEL_PATH, VDSO_PATH, Library
from tracesym.model.recorded_files import REPLACED, RecordedFiles


class Libraries:
    def __init__(self, records: Records, machine: ThisMachine, files: RecordedFiles | None) -> None:
        """`records.changes` must be sorted by time."""
        self._records, self._features = records, records.features
        self._machine, self._files = machine, files
        self._known: dict[tuple[str, Inode], Library] = {}
        self._inodes: dict[str, dict[int, Inode]] = defaultdict(dict)
        """The last file that each path had on each device."""
        self._times: dict[Map, int] = {}
        for change in records.changes:
            if isinstance(change, Mapped):
                self._inodes[change.map.path][change.map.inode.device] = change.map.inode
                self._times.setdefault(change.map, change.time)
        self.unlisted = files.findings.unlisted if files else set[Library]()
        self.changed_paths: set[str] = set()

    def of(self, mapped: Map) -> Library:
        if mapped.build_id:
            return Library(mapped.path, mapped.build_id)
        if mapped.path == VDSO_PATH:
            return Library(VDSO_PATH, self._vdso_id(mapped))
        if self._was_replaced(mapped):
            self.changed_paths.add(mapped.path)
            return Library(mapped.path + REPLACED, b"")
        if (key := (mapped.path, mapped.inode)) not in self._known:
            self._known[key] = self._identified(*key)
        return self._known[key]

    def _was_replaced(self, mapped: Map) -> bool:
        """perf reads build ids when it finishes, so it lists the wrong one for a replaced file."""
        if Library(mapped.path, b"").is_anonymous or self._records.is_simpleperf:
            return False
        if not _is_same(mapped.inode, self._inodes[mapped.path][mapped.inode.device]):
            return True
        file, listed = Path(mapped.path), self._features.build_ids.get(mapped.path)
        if not self._machine.was_replaced_after(file, mapped.inode, self._times[mapped]):
            return False
        # If the file is not the listed build, it was replaced after perf had finished.
        return not (listed and self._files) or self._files.build_id_of(file) == listed

    def kernel_id(self) -> bytes:
        images = (it for it in self._records.kernel_maps if it.is_kernel_image)
        listed = self._features.build_ids.get(KERNEL_PATH, b"")
        return next((image.build_id for image in images if image.build_id), listed)

    def _vdso_id(self, mapped: Map) -> bytes:
        listed, is_64_bit = self._features.build_ids, self._features.architecture.endswith("64")
        if mapped.end <= 2**32 and is_64_bit and not self._records.is_simpleperf:
            return listed.get("[vdso32]", b"")
        if VDSO_PATH in listed or not (self._files and self._files.may_discover):
            return listed.get(VDSO_PATH, b"")
        return self._files.running_vdso_id() if self._machine.runs_kernel(self.kernel_id()) else b""

    def _identified(self, path: str, inode: Inode) -> Library:
        listed = self._features.build_ids.get(path)
        if listed and path not in self._features.contested_paths:
            return Library(path, listed)
        library = Library(path, b"")
        if library.is_anonymous or self._records.is_simpleperf:
            return library
        if (files := self._files) and (file := self._file_with(inode, path, files)):
            files.findings.used.add(file)
            if build_id := files.build_id_of(file):
                return Library(path, build_id)
            if build_id is not None and len(self._inodes[path]) == 1:
                files.findings.proven[library] = file
                return library
        if self._machine.has_changed_since(Path(path)):
            self.changed_paths.add(path)
        self.unlisted.add(library)
        return library

    def _file_with(self, inode: Inode, path: str, files: RecordedFiles) -> Path | None:
        if inode == NO_INODE or not self._machine.is_recording_host:
            return None
        places = files.given(PurePosixPath(path).name.__eq__)
        places += [Path(path)] if files.may_discover else []
        return next((file for file in places if self._machine.has_mapped(file, inode)), None)


def _is_same(one: Inode, other: Inode) -> bool:
    """perf does not know the generations of the files that were mapped before it started."""
    generations = {one.generation, other.generation} - {0}
    return (one.device, one.number) == (other.device, other.number) and len(generations) < 2
