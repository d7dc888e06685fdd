"""own_steps.py STEPS: a recipe's `env` and `run`, on macOS and Windows. It is run by the environment's Python."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path


def main() -> None:
    steps = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    variables = dict(variable.split("=", 1) for variable in steps["env"])
    # Each shell has an activation file of its own, and this reaches the Python under all of them.
    settings = "".join(f"; os.environ.setdefault({name!a}, {value!a})" for name, value in variables.items())
    Path(sysconfig.get_path("purelib"), "dsrecipe_env.pth").write_text(f"import os{settings}\n")

    programs = str(Path(sys.executable).parent)
    os.environ.update(variables, VIRTUAL_ENV=sys.prefix, PATH=os.pathsep.join([programs, os.environ["PATH"]]))
    shell = ["powershell", "-NoProfile", "-Command"] if os.name == "nt" else ["bash", "-e", "-o", "pipefail", "-c"]
    Path("work").mkdir(exist_ok=True)
    for command in steps["run"]:
        if status := subprocess.call([*shell, command], cwd="work"):
            raise SystemExit(f"error: the recipe's command ended with status {status}: {command}")


if __name__ == "__main__":
    main()
