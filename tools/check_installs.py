"""Install from a wheel, an sdist and a git URL, with a C compiler and without, and run each."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHOP = ROOT / "examples/shop"


def output(*command: str | Path, **variables: str) -> str:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("TRACESYM_")} | variables
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, env=environment
    ).stdout


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        output(sys.executable, "-m", "venv", "venv")
        output("venv/bin/pip", "install", "-q", "build")
        output("git", "clone", "-q", ROOT, "clone")
        answers = set()
        for compiler, form in (({}, "(compiled)"), ({"CC": "/no/compiler"}, "(not compiled)")):
            output("venv/bin/python", "-m", "build", "-o", form, "clone", **compiler)
            files = map(str, sorted(Path(form).absolute().iterdir()))
            for source in (*files, f"git+{Path('clone').absolute().as_uri()}"):
                started = time.monotonic()
                output("venv/bin/pip", "uninstall", "-qy", "tracesym")
                output("venv/bin/pip", "install", "-q", "--no-cache-dir", source, **compiler)
                version = output("venv/bin/tracesym", "--version").strip()
                print(f"{Path(source).name}: {version}, in {time.monotonic() - started:.0f} s")
                flags = "-s", SHOP / "symbols", "--by", "line", "--no-cache", "--no-discover"
                answers.add(output("venv/bin/tracesym", "top", SHOP / "trace.pftrace", *flags))
                if not version.endswith(form) or len(answers) > 1:
                    sys.exit(f"expected the same answers, {form}")
        check_upgrade_in_a_clone()


def check_upgrade_in_a_clone() -> None:
    """Check that a module which an earlier build left in the clone is not installed."""
    install = "venv/bin/pip", "install", "-q", "./clone"
    output(*install, CC="/no/compiler")
    for package in Path("clone/build").glob("lib*/tracesym"):
        (package / "deleted.py").touch()
    output(*install, CC="/no/compiler")
    if any(Path("venv").rglob("tracesym/deleted.py")):
        sys.exit("a module of an earlier build was installed")


if __name__ == "__main__":
    main()
