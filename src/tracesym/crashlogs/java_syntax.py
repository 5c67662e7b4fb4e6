"""The syntax of Java stack traces: frames, exceptions, and the lock lines of an ANR dump."""

import re
from typing import NamedTuple

from tracesym.java.stack_frames import Call

_NAME = r"[^\d\s\[\];:()<>][^\s\[\];:()<>]*+"
FRAME = re.compile(
    rf"\bat\s+(?P<name>{_NAME}(?:<(?:cl)?init>)?)\s*+\((?P<source>(?:[^()]|\([^()]*+\))*+)\)"
)
_AFTER_A_FRAME = re.compile(r"""\s*+(?:~?\[.*\]|<br ?/?>|[`"',]+)?\s*+""")
_LINE_NUMBER = re.compile(r":(\d{1,9})$")
CLASS_NAME = re.compile(rf"""(?:^|[:"]\s)\s*+(?P<name>{_NAME})(?=:|]|\s*$)""")
"""Matches a word that stands where a log prints the class of an exception."""
INTRODUCTION = re.compile(
    r"""\s*(?:(?P<word>Caused\ by|Suppressed|(?:F|Non-f)atal\ Exception|\[CIRCULAR\ REFERENCE):?\s+
         | Exception\ (?:in\ thread\ "(?P<thread>.*?)"\s+)? )""",
    re.VERBOSE,
)
"""Matches the words that a log prints before the class of an exception."""
OMITTED_FRAMES = re.compile(r"\s*\.\.\. (\d{1,9}) (?:more|common frames omitted)")
LOCK = re.compile(
    r"""(?:\s*+-|.{0,200}?\ systid=\d+\ \|)  # Crashlytics puts the lock after the thread's name.
        \ (?P<verb>locked|waiting\ to\ lock|waiting\ on|sleeping\ on)
        \ (?:<(?P<id>0x[0-9a-f]+)>
            (?:\ \((?:a\ )?(?:java\.lang\.Class<)?(?P<name>[^\s\[\]<>()]++)[^)]*+\))?
          | an\ unknown\ object)
        (?:\ held\ by\ (?:thread\ |tid=|threadid=)(?P<owner>\d{1,9}))?""",
    re.VERBOSE,
)

_EXCEPTION = re.compile(r"[\s`]*+([^\W\d][\w$-]*+(?:\.[\w$-]++)*+)(?::\s*(.*)|\s*)")
_ENDINGS = "Exception", "Error"
_THROWABLE = re.compile(rf"\w\.\w|(?:{'|'.join(_ENDINGS)})$")
_PLACE_IN_A_FILE = re.compile(r"\s*+[^\s:]++:\d+:")


class Thrown(NamedTuple):
    java_class: str
    message: str


class JavaLine(NamedTuple):
    """A line that holds a Java frame: the text before `at`, the frame, and the text around it."""

    before: str
    at: str
    """The word `at`, and any class loader and module that precede the class."""
    call: Call
    after: str

    def showing(self, call: Call, mark: str = "") -> str:
        """Return the line with another frame in place of its own."""
        number = f":{call.line}" if call.line else ""
        frame = f"{call.java_class}.{call.method}({call.file}{number})"
        return f"{self.before}{mark}{self.at}{frame}{self.after}"


def thrown_in(message: str) -> Thrown | None:
    """Parse a line as an exception's heading. Any one word passes for an obfuscated class."""
    introduction = INTRODUCTION.match(message)
    found = _EXCEPTION.fullmatch(message, introduction.end() if introduction else 0)
    return Thrown(found[1], found[2] or "") if found else None


def is_heading(message: str) -> bool:
    """Return whether a line starts with a dotted name, or with one that ends as exceptions do."""
    thrown = thrown_in(message)
    is_a_place = _PLACE_IN_A_FILE.match(message)
    return bool(thrown and _THROWABLE.search(thrown.java_class) and not is_a_place)


def is_sure_heading(message: str) -> bool:
    """Return whether a line starts with a name that ends as an exception's does."""
    return bool((thrown := thrown_in(message)) and thrown.java_class.endswith(_ENDINGS))


def java_line(text: str) -> JavaLine | None:
    if not (found := FRAME.search(text)) or not _AFTER_A_FRAME.fullmatch(text, found.end()):
        return None
    name = found["name"].rpartition("/")[2]
    java_class, _, method = name.rpartition(".")
    if not java_class or not method:
        return None
    file, line = found["source"], None
    if number := _LINE_NUMBER.search(file):
        file, line = file[: number.start()], int(number[1])
    at = text[found.start() : found.end("name") - len(name)]
    call = Call(java_class, method, file, line)
    return JavaLine(text[: found.start()], at, call, text[found.end() :])
