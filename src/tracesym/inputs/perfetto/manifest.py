"""Reading `perfetto_manifest`, a JSON file that names the machine of each trace in an archive."""

import json
from typing import Any

from tracesym.base import limits
from tracesym.base.containers import Member
from tracesym.base.errors import MalformedError
from tracesym.inputs.origin import Opened
from tracesym.model.notices import Notice
from tracesym.model.numbering import Numbering

_KEY = "perfetto_manifest"
_TIMES_NOT_ALIGNED = Notice(
    "manifest-clocks",
    "The archive's traces keep their own clocks, so times in two of them do not compare.",
    "To select by time, unpack the archive and read one trace.",
)


def is_manifest(member: Member) -> bool:
    return b"".join(member.head.split()).startswith(b'{"%b"' % _KEY.encode())


class Manifest:
    """Numbers the machines named in an archive's `perfetto_manifest`. Without it, ids are kept."""

    def __init__(self, opened: Opened) -> None:
        self.notices: list[Notice] = []
        self._machine_ids: dict[tuple[str, int], int] = {}
        """Maps a trace's path in the archive and its own machine id to an archive-wide id."""
        if any(map(is_manifest, opened.listing)):
            try:
                self._add(_content(opened)[_KEY], opened)
            except (ValueError, LookupError, TypeError, RecursionError) as error:
                raise MalformedError(f"its manifest cannot be read: {error!r}") from error

    @property
    def names_machines(self) -> bool:
        return bool(self._machine_ids)

    def machine_id(self, member: Member, recorded_id: int) -> int:
        path = "".join(member.names[-1:])
        if (path, recorded_id) in self._machine_ids:
            return self._machine_ids[path, recorded_id]
        if any(listed == path for listed, _ in self._machine_ids):
            raise MalformedError(f"its manifest does not name the machine {recorded_id} of {path}")
        return recorded_id

    def _add(self, manifest: dict[str, Any], opened: Opened) -> None:
        if manifest["version"] != 1:
            raise MalformedError(f"its manifest is of version {manifest['version']!r}, not 1")
        files, names = manifest.get("files", ()), {}
        for file in files:
            machines = [{"id": 0} | file["machine"]] if "machine" in file else []
            for machine in machines or file.get("machines", ()):
                names[file["path"], machine["id"]] = machine["name"]
        # A trace with no machine name belongs to the host, whose id is 0.
        traces = (member for member in opened.listing if not is_manifest(member))
        has_host = any((member.names[-1], 0) not in names for member in traces)
        numbers: Numbering[str] = Numbering(first=int(has_host))
        self._machine_ids = {key: numbers[name] for key, name in names.items()}
        if len(numbers) + has_host > 1 or any("clocks" in file for file in files):
            self.notices.append(_TIMES_NOT_ALIGNED)


def _content(opened: Opened) -> Any:
    with opened.origin.unwrapped() as again:
        return json.loads(next(filter(is_manifest, again.members)).stream.read(limits.PACKET_BYTES))
