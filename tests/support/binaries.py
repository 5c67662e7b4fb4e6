"""Libraries built for a test, and their answers from both symbolizers."""

from pathlib import Path

from tests.support.data import ROOT
from tests.support.programs import llvm, program, run
from tools.compare_with_llvm import builtin_chains, llvm_chains, random_code_addresses

SOURCE = ROOT / "tests/objects/source/shapes.cc"


def build(compiler, *flags, output="libshapes.so"):
    if compiler == "clang":
        command = [llvm("clang++"), f"--ld-path={llvm('ld.lld')}"]
    else:
        command = [program("g++")]
    common = "-O2", "-g", "-fPIC", "-shared", "-nostdlib", "-fno-exceptions", "-Wl,--build-id=sha1"
    run(*command, *common, *flags, SOURCE, "-o", output)
    return Path(output).absolute()


def addresses(path):
    return random_code_addresses(path, 1500, seed=0)


def oracle(path, vaddrs):
    return llvm_chains(llvm("llvm-symbolizer"), path, vaddrs, fields=5)


def builtin(path, vaddrs):
    return builtin_chains(path, vaddrs, fields=5)
