"""NAME TEXT... --json [OPTION]: runs the op test from its files' texts, so that nothing need be mounted."""

# ruff: noqa: E402
import sys

sys.path[:] = filter(None, sys.path)  # or a json.py in the working folder would be imported

import runpy
import tempfile
from pathlib import Path


def main() -> None:
    end = sys.argv.index("--json")
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder, "optest")
        package.mkdir()
        for name, text in zip(sys.argv[1:end:2], sys.argv[2:end:2]):
            (package / name).write_text(text, encoding="utf-8")
        sys.argv[1:end] = []
        sys.path.insert(0, folder)
        runpy.run_module("optest", run_name="__main__")


if __name__ == "__main__":
    main()
