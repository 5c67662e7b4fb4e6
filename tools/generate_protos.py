"""Regenerate src/tracesym/_proto from proto/, or with --check fail if it is out of date."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = "tracesym/_proto"


def generate(into: Path) -> None:
    for schema in sorted(ROOT.glob("proto/*/*.proto")):
        # The file's name in protobuf's global pool must be ours alone, like its package.
        arguments = [f"-I{PACKAGE}={schema.parent}", f"--python_out={into}", f"--pyi_out={into}"]
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *arguments, schema], check=True)


def generated_files(root: Path) -> dict[str, str]:
    return {path.name: path.read_text() for path in (root / PACKAGE).glob("*_pb2.py*")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    if not parser.parse_args().check:
        generate(ROOT / "src")
        return
    with tempfile.TemporaryDirectory() as scratch:
        generate(Path(scratch))
        if generated_files(Path(scratch)) != generated_files(ROOT / "src"):
            sys.exit("The generated protos are out of date: run tools/generate_protos.py")


if __name__ == "__main__":
    main()
