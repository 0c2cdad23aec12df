"""`python -m benchmarks [NAME ...] [--quick]`: each module's `run(quick)`, a process each."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NAMES = sorted(
    path.stem
    for path in Path(__file__).parent.glob("*.py")
    if re.search(r"^def run\(quick", path.read_text(encoding="utf-8"), re.MULTILINE)
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)}")
    parser.add_argument("--quick", action="store_true", help="small inputs and few repeats")
    options = parser.parse_args()
    failed = False
    for name in options.names or NAMES:
        print(f"\n== {name} ==", flush=True)
        program = f"from benchmarks.{name} import run; run({options.quick})"
        failed |= subprocess.run([sys.executable, "-c", program], cwd=ROOT).returncode != 0
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
