"""Advice on how to fix missing names or lines, tailored to each library."""

import re

from tracesym.base.errors import Reason
from tracesym.base.phrases import Arguments, Phrase
from tracesym.model.frames import VDSO_PATH, Library, is_kernel_path
from tracesym.model.recorded_files import KEEP_THE_FILE, LIST_BUILD_IDS, REPLACED
from tracesym.symbols.resolution import SearchSummary

_SYMBOLS, BY_NAME = Arguments(symbols=...), Arguments(match_by_name=True)
_UNSTRIPPED = Phrase("Pass the unstripped library with ", _SYMBOLS)
_FIXES = {
    Reason.STRIPPED: Phrase(
        _UNSTRIPPED,
        ". To keep it in Gradle release builds, set "
        'android.buildTypes.release.ndk.debugSymbolLevel = "FULL"; elsewhere, build with -g.',
    ),
    Reason.OTHER_BUILD: "Pass the symbols of the very build and ABI that was recorded, "
    "or install this build and record again.",
    Reason.OUTSIDE_CODE: "The file was changed after it was linked, or the recorded load bias is "
    "wrong. Pass the stripped file that ran as well, or record on Android 11 or later.",
    Reason.DAMAGED: "Copy or build the file again.",
    Reason.INCOMPLETE: Phrase("Pass the missing file, or its folder, with ", _SYMBOLS, "."),
    Reason.NO_SYMBOL: "Nothing, if few lack names: linkers add nameless stubs, as in the PLT.",
    Reason.UNAVAILABLE: "Check that the server or disk can be used, and run this again.",
    Reason.UNSUPPORTED: "Pass ELF, Mach-O or Breakpad files, loose or in a zip or a tar, or "
    "choose a symbolizer that reads this one.",
    Reason.INTERNAL_ERROR: "The file may be valid. Please report this as a bug in tracesym.",
}
_UNITY = "the symbols zip that Unity's Android build creates (Create symbols.zip: Debugging)"
_CHROME = "the symbols of that release of Chrome or WebView, which only its maker has,"
_WHERE_BY_NAME = {
    "libunity.so": _UNITY,
    "libil2cpp.so": _UNITY,
    "lib_burst_generated.so": _UNITY,
    "libflutter.so": "the Flutter engine's symbols.zip, of this engine version, ABI and mode,",
    "libapp.so": "the folder that `flutter build --split-debug-info=FOLDER` wrote",
    "libUE4.so": "the unstripped library from Unreal's Binaries/Android",
    "libUnreal.so": "the unstripped library from Unreal's Binaries/Android",
    **dict.fromkeys(("libmonochrome.so", "libmonochrome_64.so", "libwebviewchromium.so"), _CHROME),
}
_ART_JIT_CACHE = re.compile(r"jit-[\w-]*cache")
_LINUX_JIT_PLACES = ("//anon", "/memfd:", "/dev/zero")
_FOR_A_JIT = Phrase(
    "Make the runtime name its compiled code: `node --perf-basic-prof`, `python -X perf`, or `java "
    "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit`. For a recording from another machine, "
    "pass its /tmp/perf-PID.map or jit-PID.dump with ",
    _SYMBOLS,
    ".",
)
_FOR_THE_KERNEL = Phrase(
    "On the recorded machine, run `sudo cat /proc/kallsyms > kallsyms`. Pass that file, or the "
    "kernel's vmlinux, with ",
    _SYMBOLS,
    ". On Android, record with simpleperf on a device that shows /proc/kallsyms.",
)
_LACKS = (Reason.NO_FILE, Reason.STRIPPED, Reason.OTHER_BUILD)
_VENDORS_PLACES = ("/vendor/", "/odm/")
_LINUX_PLACES = ("/lib/", "/lib64/", "/usr/")
JAVA_ENDINGS = (".dex", ".jar", ".oat", ".odex", ".vdex")


def fix_for(library: Library, reason: Reason, is_go: bool, search_summary: SearchSummary) -> str:
    if reason is Reason.ANONYMOUS:
        if _ART_JIT_CACHE.search(library.path):
            return "Nothing: only ART can name its JIT code, and it had no name for these."
        if library.path.startswith(_LINUX_JIT_PLACES):
            return _FOR_A_JIT
        if library.path != VDSO_PATH:
            return "Nothing: it is a JIT's code, or data that was taken for a return address."
    if library.path == VDSO_PATH and reason is Reason.STRIPPED:
        return "Nothing: the kernel names only the functions that its vDSO exports."
    if library.path == VDSO_PATH and reason in (*_LACKS, Reason.ANONYMOUS):
        return Phrase("Pass the recorded machine's ~/.debug folder with ", _SYMBOLS, ".")
    if is_kernel_path(library.path) and reason in (*_LACKS, Reason.NO_BUILD_ID):
        return _FOR_THE_KERNEL
    if library.path.endswith(REPLACED):
        return KEEP_THE_FILE
    if is_go and reason in (Reason.STRIPPED, Reason.NO_BUILD_ID):
        return "Build with Go 1.22 or later, without -s and -w, and with -ldflags=-B=gobuildid."
    if reason is Reason.NO_BUILD_ID:
        return _without_build_id(library, search_summary)
    if reason in _LACKS and (where := _where_its_symbols_are(library, search_summary)):
        return where
    if reason is not Reason.NO_FILE:
        return _FIXES[reason]
    where = "In a Gradle project it is under MODULE/build/intermediates/cxx or merged_native_libs"
    return Phrase(_UNSTRIPPED, f". {where}. If someone else built it, ask them for its debug file.")


def _without_build_id(library: Library, search_summary: SearchSummary) -> str:
    if library.name.endswith(JAVA_ENDINGS) or library.is_pseudo:
        return "Nothing: only the device can name this code."
    link = "Link with -Wl,--build-id=sha1, and leave the file in place while recording. "
    if library in search_summary.unlisted:
        link = f"{LIST_BUILD_IDS} "
    pass_it = Phrase(link, "For this trace, pass the file or its APK with ", _SYMBOLS)
    return Phrase(pass_it, *() if search_summary.matches_by_name else (" and add ", BY_NAME), ".")


def _where_its_symbols_are(library: Library, search_summary: SearchSummary) -> str:
    """Return where to get a third-party or system library's symbols, or "" for other libraries."""
    if where := _WHERE_BY_NAME.get(library.name):
        return Phrase("Pass ", where, " with ", _SYMBOLS, ".")
    if library.name.endswith(JAVA_ENDINGS):
        return "Nothing: only the device can name this code."
    if library.path.startswith(_VENDORS_PLACES):
        return "It is the device vendor's code, and only the vendor has its symbols."
    if library.path.startswith(_LINUX_PLACES):
        install = "Install the distribution's debug package for it"
        flag = () if search_summary.has_servers else (", or use ", Arguments(debuginfod=...))
        return Phrase(install, *flag, ".")
    if library.is_system:
        where = " ($ANDROID_PRODUCT_OUT/symbols, or the image's symbols zip), if you have them."
        return Phrase("Pass the symbols of the system's own build with ", _SYMBOLS, where)
    return ""
