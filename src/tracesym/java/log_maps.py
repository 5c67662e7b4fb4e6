"""Choosing the R8 or ProGuard map for each Java stack in a log."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property, lru_cache

from tracesym.base.errors import InputError
from tracesym.base.phrases import Arguments, Phrase
from tracesym.java.map_files import MapFile
from tracesym.java.r8_map import EmptyMapError, R8Map, open_map
from tracesym.java.stack_frames import Above, Call, contradicts, retrace_call
from tracesym.java.uses import looks_obfuscated
from tracesym.model.notices import Notice

_REMEMBERED_FRAMES = 1 << 14
_MAP_ID = "r8-map-id-"
_NAME_THE_MAP = Phrase("Pass the map of the build that ran with ", Arguments(mappings=...), ".")
_NO_MAP = Notice(
    "no-map",
    "Some Java names look obfuscated, and no R8 or ProGuard map has them.",
    Phrase("If that code is yours, pass its mapping.txt with ", Arguments(mappings=...), "."),
)


class LogMaps(ExitStack):
    """The maps that a log's Java stacks may use, and warnings about those that do not fit."""

    def __init__(self, files: Sequence[MapFile]) -> None:
        super().__init__()
        self.files = list(dict.fromkeys(files))
        self.has_matched_symbols = False
        """A map that was found in the `symbols` paths has been used."""
        self.retrace = lru_cache(_REMEMBERED_FRAMES)(retrace_call)
        self._contradicts = lru_cache(_REMEMBERED_FRAMES)(contradicts)
        self._notices: dict[Notice, None] = {}
        self._opened: dict[MapFile, R8Map] = {}
        with ExitStack() as stack:
            for file in (file for file in self.files if not file.is_found):
                try:
                    self._opened[file] = stack.enter_context(open_map(file.path))
                except EmptyMapError:
                    self._notices[Notice("map-unused", f"{file.path} lists no class.")] = None
            self.push(stack.pop_all())

    @property
    def notices(self) -> list[Notice]:
        return [*self._notices, *(it for each in self._opened.values() for it in each.notices())]

    def for_stack(
        self, calls: Sequence[Call], classes: Iterable[str], package: str
    ) -> R8Map | None:
        """Return the map for a stack of an app, or None.

        `classes` are those of the stack's exceptions and locks. `package` is empty if unknown.
        """
        if stamped := next((call for call in calls if call.file.startswith(_MAP_ID)), None):
            return self.for_frame(stamped, None)
        maps = self._all if calls else self._opened
        allowed = [file for file in maps if not package or file.package in (None, package)]
        rivals = [it for it in allowed if any(maps[it].original_name(c.java_class) for c in calls)]
        if not rivals:
            if any(map(is_obfuscated, calls)):
                self._notices[_NO_MAP] = None
            # The exception's class may still be in a map, but no frame tells which map to use.
            sure = [file for file in allowed if self._is_trusted(file, package)]
            return maps[sure[0]] if len(sure) == 1 else None
        fitting = [it for it in rivals if not any(self._contradicts(maps[it], c) for c in calls)]
        trusted = [file for file in rivals if self._is_trusted(file, package)]
        chosen = [file for file in fitting if not file.is_found] or fitting or trusted
        if not fitting:
            for file in chosen or rivals:
                self._report_misfit(file, package, is_used=bool(chosen))
        return self._agreed(chosen, calls, classes)

    def for_frame(self, call: Call, of_stack: R8Map | None) -> R8Map | None:
        """Return the map that a frame's `r8-map-id` names. With no such id, return `of_stack`."""
        if not call.file.startswith(_MAP_ID):
            return of_stack
        wanted = call.file.removeprefix(_MAP_ID)
        if file := next((file for file, its in self._all.items() if wanted in its.ids), None):
            return self._used(file)
        message = f"No map has the id {wanted}, which some Java frames carry."
        if self._all:
            others = ", ".join(str(file.path) for file in list(self._all)[:3])
            message += f" These maps are of other builds, and are not used for them: {others}."
        code = "map-other-build" if self._all else "no-map"
        self._notices[Notice(code, message, _NAME_THE_MAP)] = None
        return None

    @cached_property
    def _all(self) -> dict[MapFile, R8Map]:
        """The maps that were found by searching are opened only once a Java frame needs them."""
        for file in self.files:
            if file.is_found:
                with suppress(InputError):
                    self._opened[file] = self.enter_context(open_map(file.path))
        return self._opened

    def _is_trusted(self, file: MapFile, package: str) -> bool:
        """Return whether the user named a map, and nothing shows that it is for another app."""
        is_own = not package or bool(file.package) or self._opened[file].has_code_of(package)
        return is_own and not file.is_found

    def _report_misfit(self, file: MapFile, package: str, is_used: bool) -> None:
        whose = f" of {package}" if package else ""
        outcome = "The names may be wrong." if is_used else "It is not used for those stacks."
        message = f"{file.path} does not fit some stacks{whose}, so it may be of another build."
        self._notices[Notice("map-other-build", f"{message} {outcome}", _NAME_THE_MAP)] = None

    def _agreed(
        self, files: list[MapFile], calls: Sequence[Call], classes: Iterable[str]
    ) -> R8Map | None:
        """Return one of several maps if they all retrace a stack alike."""
        if len(files) > 1:
            classes = list(classes)
            first, *others = (
                (
                    [self.retrace(r8_map, call, Above()) for call in calls],
                    list(map(r8_map.original_name, classes)),
                )
                for r8_map in (self._opened[file] for file in files)
            )
            if any(other != first for other in others):
                names = ", ".join(str(file.path) for file in files)
                message = f"Several maps fit some stacks and disagree, so none is used: {names}."
                self._notices[Notice("several-maps", message, _NAME_THE_MAP)] = None
                return None
        return self._used(files[0]) if files else None

    def _used(self, file: MapFile) -> R8Map:
        self.has_matched_symbols |= file.is_among_symbols
        return self._opened[file]


def is_obfuscated(call: Call) -> bool:
    is_stamped = call.file == "SourceFile" or call.file.startswith(_MAP_ID)
    return is_stamped or looks_obfuscated(call.java_class)
