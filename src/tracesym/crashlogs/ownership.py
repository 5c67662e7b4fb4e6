"""Telling an app's own code from the platform's, and from code that only reports an error."""

import re
from functools import lru_cache

from tracesym.model.frames import Library

_PLATFORM_JAVA = (
    "android.", "androidx.", "com.android.internal.", "com.android.okhttp.", "com.android.org.",
    "com.google.android.material.", "com.sun.", "dalvik.", "j$.", "java.", "javax.", "jdk.",
    "kotlin.", "kotlinx.", "libc.", "libcore.", "sun.", "_COROUTINE.",
)  # fmt: skip
_COMMON_LIBRARIES = (
    "com.fasterxml.jackson.", "com.google.common.", "com.google.gson.", "com.google.protobuf.",
    "com.squareup.moshi.", "dagger.", "io.ktor.", "io.reactivex.", "okhttp3.", "okio.", "org.json.",
    "retrofit2.",
)  # fmt: skip
_RUNTIME_LIBRARY = re.compile(
    r"lib(?:c|m|dl|pthread|c\+\+\w*|stdc\+\+|gcc_s|unwind|[a-z]*san|clang_rt\..*|system_\w+)"
    r"(?:-[\d.]+)?\.(?:so|dylib)|ld-|dyld$"
)
_PLATFORM_WITHOUT_FOLDER = re.compile(
    r"lib(?:android(?:_runtime|fw)?|art(?:d|base)?|base|binder(?:_ndk)?|c?utils|gui|hwui|log"
    r"|nativeloader|openjdk(?:jvm)?|sigchain)\.so|linker|app_process|boot[\w.-]*\.(?:oat|vdex)"
)
"""Matches Android's own libraries as Crashlytics prints them."""
_RUNTIME_SOURCE = re.compile(r"/(?:compiler-rt|libsanitizer|sysdeps|csu|nptl|libcxxabi|rustc)/")
_REPORTS_AN_ERROR = re.compile(
    r"""(?:__GI_)?_*(?: abort | abort_message | raise | gsignal | t?g?kill | pthread_kill\w*
                      | syscall | assert\w{0,1} | assert_fail\w* | assert_rtn | start | start_thread
                      | clone3? | pthread_start | restore_rt | kernel_\w+ | stack_chk_fail
                      | fortify_fatal | android_log_\w+ | libc_\w+ | cxa_\w+ | gxx_\w+
                      | clang_call_terminate | Unwind_\w+ | (?:hw|[almt]|ub)san_\w+
                      | interceptor_\w+ | sanitizer_\w+ | rust_(?:panic|begin_unwind)\w*
                      | (?:mem|str)(?:n?cpy|move|set|n?cmp|n?len|r?chr|n?cat|dup)(?:_(?:chk|a\w+))?
                      | malloc | calloc | realloc | free )$
      | operator\ (?:new|delete) | demangling_terminate_handler
      | art::(?:Runtime::Abort|JavaVMExt::JniAbort) | android::base::(?:SetAborter|LogMessage)
      | logging::LogMessage | base::debug:: | absl::(?:\w+::)?log_internal::
      | (?:std|core|alloc|__cxxabiv1|__gnu_cxx|scudo|__sanitizer|__(?:hw|[almt]|ub)san)::""",
    re.VERBOSE,
)
_MADE_UP = re.compile(
    r"\$\$(?:ExternalSynthetic|InternalSynthetic|Lambda)|\$r8\$|\$\$Nest\$|access\$\d"
)


def is_apps_java(function: str) -> bool:
    return not function.startswith(_PLATFORM_JAVA + _COMMON_LIBRARIES)


@lru_cache(maxsize=1 << 12)
def is_apps_native(library: Library, file: str) -> bool:
    """Return whether code is the app's. A sanitizer's frame may give only the source `file`."""
    if library.path != "[]" and (library.is_system or library.is_anonymous):
        return False
    if _PLATFORM_WITHOUT_FOLDER.match(library.path):
        return False
    return not (_RUNTIME_LIBRARY.match(library.name) or _RUNTIME_SOURCE.search(file))


@lru_cache(maxsize=1 << 14)
def is_informative(short_name: str) -> bool:
    """Return False for a function that many causes pass through, or that a compiler made up."""
    return not (_REPORTS_AN_ERROR.match(short_name) or _MADE_UP.search(short_name))
