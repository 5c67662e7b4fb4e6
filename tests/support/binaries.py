"""Libraries built for a test, and their answers from both symbolizers."""

from pathlib import Path

from tests.support import made
from tests.support.data import ROOT
from tests.support.programs import llvm, program, run
from tools.compare_with_llvm import builtin_chains, chains_in, llvm_command, random_code_addresses
from tracesym.objects.elf.file import open_elf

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
    asked = "".join(f"{vaddr:#x}\n" for vaddr in vaddrs)
    return chains_in(run(*llvm_command(llvm("llvm-symbolizer"), path), input=asked).stdout, 5)


def builtin(path, vaddrs):
    return builtin_chains(path, vaddrs, fields=5)


def recorded(loaded, vaddr, is_fixed=False, bias=None):
    """A trace of one address, as a profiler records it when `loaded` runs."""
    with open_elf(Path(loaded)) as elf:
        (code,) = [part for part in elf.layout.code if 0 <= vaddr - part.vaddr < part.size]
        build_id = elf.build_id
    true_bias = code.vaddr - code.file_offset
    bias = true_bias if bias is None else bias
    packet = made.interned({1: f"@{vaddr - true_bias + bias}"}, path="/app", build_id=build_id)
    mapping, base = packet.interned_data.mappings[0], 0 if is_fixed else 0x7000_0000
    mapping.exact_offset, mapping.load_bias = code.file_offset & ~0xFFF, bias
    mapping.start = base + (code.vaddr & ~0xFFF)
    mapping.end = base + (code.vaddr + code.size + 0xFFF & ~0xFFF)
    return made.trace(packet, made.dump({1: 1}))


def address_of(name, file):
    listing = run(llvm("llvm-nm"), file).stdout.splitlines()
    return next(int(line.split()[0], 16) for line in listing if line.endswith(f" {name}"))
