"""NAME TEXT... --json [OPTION]: runs the op test from its modules' texts, so that nothing need be mounted."""

# ruff: noqa: E402
import sys

sys.path[:] = filter(None, sys.path)  # or a json.py in the working folder would be imported

import os
import runpy
import tempfile


def main() -> None:
    end = sys.argv.index("--json")
    with tempfile.TemporaryDirectory() as folder:
        for name, text in zip(sys.argv[1:end:2], sys.argv[2:end:2]):
            with open(os.path.join(folder, f"{name}.py"), "w", encoding="utf-8") as file:
                file.write(text)
        sys.argv[1:end] = []
        sys.path.insert(0, folder)
        runpy.run_module("optest", run_name="__main__")


if __name__ == "__main__":
    main()
