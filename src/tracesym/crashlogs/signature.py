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
_FEWEST_FRAMES_OF_A_CUT_STACK = 32
_NUMBER_OF_DIGITS = 16


def signature_of(crash: Crash) -> str:
    """Return a hash of a crash's kind, its cause, and the top functions of the thread at fault."""
    if crash.is_deadlock:
        # The main thread may run into a deadlock at any of its members.
        in_deadlock = (thread for thread in crash.threads if thread.is_in_deadlock)
        stacks = sorted(_key_functions(thread) for thread in in_deadlock)
    elif recursion := _recursion(crash):
        stacks = [sorted(set(map(_key, recursion)))]
    else:
        stacks = [_key_functions(crash.threads[-1]) or [crash.process]]
    key = ascii([crash.kind.value, _GENERATED_NUMBER.sub("", crash.cause), stacks])
    return hashlib.sha256(key.encode()).hexdigest()[:_NUMBER_OF_DIGITS]


def title_of(crash: Crash) -> str:
    if not any(thread.frames for thread in crash.threads):
        return f"{crash.cause} in {crash.process or 'a process'}, with no stack"
    thread = crash.threads[-1]
    function = blamed_function(
        thread._replace(frames=_recursion(crash) or thread.frames), crash.process
    )
    place = f" in {function}" if function else ""
    if crash.kind is not CrashKind.ANR or (len(crash.threads) == 1):
        return crash.cause + place
    if crash.is_deadlock:
        return f"ANR: deadlock{place}"
    return f"ANR: main waits for {crash.threads[-1].name}{place}"


def blamed_function(thread: CrashThread, process: str) -> str:
    """Return the first function that is the app's own, or else the first informative function."""
    frames = _informative(thread.frames)
    is_java = bool(frames) and not frames[0].library
    own = [frame for frame in frames if is_java and _company(frame.function) == _company(process)]
    return next((_short(frame.function) for frame in own or frames), "")


def _key_functions(thread: CrashThread) -> list[str]:
    """Return the first few distinct functions. If all are one Java library's, add their caller."""
    frames = _informative(thread.frames)
    keys = list(dict.fromkeys(map(_key, frames)))
    top = keys[:_FUNCTIONS_IN_A_SIGNATURE]
    if not frames or frames[0].library or len(set(map(_company, top))) > 1:
        return top
    return top + [key for key in keys if _company(key) != _company(top[0])][:1]


def _company(name: str) -> str:
    """Return the first two parts of a Java name, which an app's own classes usually share."""
    return ".".join(name.split(".")[:2])


def _recursion(crash: Crash) -> tuple[CrashFrame, ...]:
    """Return the frames that repeat, if the stack overflowed. It may overflow in any of them."""
    frames, is_stated = crash.frames, bool(_OVERFLOW.search(crash.cause))
    # An unwinder gives up on an overflowed stack while it is still within the recursion.
    is_unexplained = crash.cause == "SIGSEGV" and (not crash.message or "stack" in crash.message)
    may_be_cut = is_unexplained and len(frames) >= _FEWEST_FRAMES_OF_A_CUT_STACK
    if not (is_stated or may_be_cut):
        return ()
    counts = Counter(map(_key, _informative(frames)))
    repeated = tuple(it for it in frames if counts[_key(it)] >= _FEWEST_TURNS_OF_A_RECURSION)
    return repeated if is_stated or frames[-1] in repeated else ()


def _informative(frames: Sequence[CrashFrame]) -> Sequence[CrashFrame]:
    """Return the app's own frames if there are any, and leave out those that say nothing."""
    telling = [frame for frame in frames if is_informative(_short(frame.function))]
    return [frame for frame in telling if frame.is_app] or telling or frames


def _key(frame: CrashFrame) -> str:
    return _GENERATED_NUMBER.sub("", _short(frame.function))


@lru_cache(maxsize=1 << 14)
def _short(function: str) -> str:
    return shorten(without_build_details(function))
