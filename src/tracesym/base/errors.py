"""The errors that tracesym raises on purpose, and the reasons why a frame may have no name."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Self

from tracesym.base.phrases import Phrase


class Reason(StrEnum):
    """Why some of a library's frames have no name."""

    NO_FILE = "no-file"
    STRIPPED = "stripped"
    OTHER_BUILD = "other-build"
    NO_BUILD_ID = "no-build-id"
    OUTSIDE_CODE = "outside-code"
    ANONYMOUS = "anonymous"
    DAMAGED = "damaged"
    INCOMPLETE = "incomplete"
    NO_SYMBOL = "no-symbol"
    UNAVAILABLE = "unavailable"
    UNSUPPORTED = "unsupported"
    UNTRUSTED = "untrusted"
    INTERNAL_ERROR = "internal-error"


class TracesymError(Exception):
    """The base class of tracesym's errors. The message names the file and the cause."""

    _detail = ""

    @classmethod
    def about(cls, file: object, detail: str) -> Self:
        """Return an error whose message starts with the name of a file."""
        error = cls(Phrase(f"{file}: ", detail))
        error._detail = detail
        return error

    @property
    def detail(self) -> str:
        """The error message without its leading file name."""
        return self._detail or str(self)


class InputError(TracesymError):
    """An input cannot be read, or is not in the expected format."""


class NoProfileError(InputError):
    """The trace is readable but holds no usable stacks."""


class SymbolFileError(InputError):
    """A symbol file cannot be used. `cause` is the Reason to report, by default DAMAGED."""

    def __init__(self, *message: object, cause: Reason = Reason.DAMAGED) -> None:
        super().__init__(*message)
        self.cause = cause


class OutputError(TracesymError):
    """An output cannot be written. Any file that was already at its path is unchanged."""


class UsageError(TracesymError, ValueError):
    """The arguments are invalid, select nothing, or select several profiles where one is needed."""


class MalformedError(Exception):
    """A parser met invalid bytes. The caller that opened the file adds the file's name."""


def cause_of(error: BaseException) -> str:
    """Return an error's message, without the errno and the path that OSError adds."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def is_closed_pipe(error: OSError) -> bool:
    """Return whether a write failed because a pipe's reader closed it. Windows reports EINVAL."""
    is_invalid = error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and is_invalid)


@contextmanager
def reading(file: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError.about(file, f"cannot read: {cause_of(error)}") from error
