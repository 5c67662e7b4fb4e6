"""Rewriting the build machine's source paths to local paths."""

from collections.abc import Mapping

from tracesym.base.phrases import Arguments, Phrase
from tracesym.model.frames import Lines
from tracesym.model.line_columns import LineColumns
from tracesym.model.notices import NO_EFFECT, Notice

_SEPARATORS = "/\\"


class SourceMap(dict[str, str]):
    """A map from build-time to local source paths. The longest matching folder prefix applies."""

    def __init__(self, prefixes: Mapping[str, str]) -> None:
        pairs = ((old.rstrip(_SEPARATORS), new) for old, new in prefixes.items())
        self._prefixes = sorted(pairs, key=lambda pair: -len(pair[0]))

    def apply(self, lines: Lines) -> Lines:
        if not self._prefixes:
            return lines
        return tuple(line._replace(file=self[line.file]) for line in lines)

    def apply_to_all(self, every: LineColumns) -> LineColumns:
        return every.changed(self.apply) if self._prefixes else every

    def notices(self) -> tuple[Notice, ...]:
        """Warn about each path rewrite whose old and new prefixes match no source path seen."""
        return tuple(
            Notice(
                NO_EFFECT, Phrase(Arguments(source_map=f"{old}={new}"), " matches no source path.")
            )
            for old, new in self._prefixes
            if not any(
                path and (_is_under(path, old) or _is_under(path, new.rstrip(_SEPARATORS) or old))
                for path in self
            )
        )

    def __missing__(self, path: str) -> str:
        for old, new in self._prefixes:
            folder = new.rstrip(_SEPARATORS)
            # A trace that was already symbolized with this map must not be mapped twice.
            is_mapped = _is_under(folder, old) and _is_under(path, folder)
            if path and _is_under(path, old) and not is_mapped:
                rest = path[len(old) :]
                return self.setdefault(path, folder + rest if new else rest.lstrip(_SEPARATORS))
        return self.setdefault(path, path)


def _is_under(path: str, folder: str) -> bool:
    return path.startswith(folder) and path[len(folder) : len(folder) + 1] in _SEPARATORS
