"""The signature and the title of a crash's cause. Both are the same after a rebuild."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from tracesym.crashlogs.crash import Crash, CrashFrame, CrashKind, CrashThread
from tracesym.crashlogs.ownership import is_informative
from tracesym.objects.demangle import shorten, without_build_details

_FUNCTIONS_IN_A_SIGNATURE = 3
_FEWEST_TURNS_OF_A_RECURSION = 3
_GENERATED_NUMBER = re.compile(
    r"(?:(?<=\$)|(?<=\$_)|(?<=lambda)|(?<=lambda-)|(?<=Proxy)|(?<=#))\d+"
)
_OVERFLOW = re.compile(r"stack[ -]?overflow", re.IGNORECASE)
_NUMBER_OF_DIGITS = 16


def signature_of(crash: Crash) -> str:
    """Return a hash of a crash's kind, its cause, and the top functions of the thread at fault."""
    if crash.is_deadlock:
        # The main thread may run into a deadlock at any of its members.
        stacks = sorted(_key_functions(it.frames) for it in crash.threads if it.is_in_deadlock)
    elif _OVERFLOW.search(crash.cause):
        stacks = [_recursing_functions(crash.frames) or _key_functions(crash.frames)]
    else:
        stacks = [_key_functions(crash.frames)]
    key = ascii([crash.kind.value, _GENERATED_NUMBER.sub("", crash.cause), stacks])
    return hashlib.sha256(key.encode()).hexdigest()[:_NUMBER_OF_DIGITS]


def title_of(crash: Crash) -> str:
    function = blamed_function(crash.threads[-1], crash.process)
    place = f" in {function}" if function else ""
    if crash.kind is not CrashKind.ANR or (len(crash.threads) == 1):
        return crash.cause + place
    if crash.is_deadlock:
        return f"ANR: deadlock{place}"
    return f"ANR: main waits for {crash.threads[-1].name}{place}"


def blamed_function(thread: CrashThread, process: str) -> str:
    """Return a thread's first function that is the app's own, or else its first that says much."""
    frames = _informative(thread.frames)
    # An app's classes usually share the first two parts of its package name. Its libraries' do not.
    company = ".".join(process.split(".")[:2]) + "."
    is_java = bool(frames) and not frames[0].library
    own = [frame for frame in frames if is_java and frame.function.startswith(company)]
    return next((_short(frame.function) for frame in own or frames), "")


def _key_functions(frames: Sequence[CrashFrame]) -> list[str]:
    """Return the first few distinct functions, so that recursion counts once."""
    return list(dict.fromkeys(map(_key, _informative(frames))))[:_FUNCTIONS_IN_A_SIGNATURE]


def _recursing_functions(frames: Sequence[CrashFrame]) -> list[str]:
    """A stack may overflow anywhere in a recursion, so only the functions that repeat matter."""
    counts = Counter(map(_key, _informative(frames)))
    return sorted(name for name, count in counts.items() if count >= _FEWEST_TURNS_OF_A_RECURSION)


def _informative(frames: Sequence[CrashFrame]) -> Sequence[CrashFrame]:
    """Return the app's own frames if there are any, and leave out those that say nothing."""
    telling = [frame for frame in frames if is_informative(_short(frame.function))]
    return [frame for frame in telling if frame.is_app] or telling or frames


def _key(frame: CrashFrame) -> str:
    return _GENERATED_NUMBER.sub("", _short(frame.function))


@lru_cache(maxsize=1 << 14)
def _short(function: str) -> str:
    return shorten(without_build_details(function))
