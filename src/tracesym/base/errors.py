"""Every error that tracesym raises on purpose."""


class TracesymError(Exception):
    """The root of tracesym's errors. The message names the file and the cause."""


class InputError(TracesymError):
    """An input cannot be read, or is not what it should be."""


class NoProfileError(InputError):
    """The trace is readable but holds no usable stacks."""


class SymbolFileError(InputError):
    """A symbol file is unreadable or damaged."""


class OutputError(TracesymError):
    """An output cannot be written. What was at its path is untouched."""


class UsageError(TracesymError, ValueError):
    """The arguments are wrong, or select nothing, or several profiles where one is needed."""


class MalformedError(Exception):
    """A parser met bytes that its format forbids. Whoever opened the file adds its name."""


def cause_of(error: BaseException) -> str:
    """An error's own words, without the errno and the path that OSError adds."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
