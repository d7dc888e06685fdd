"""python builder COMMAND: run from any folder, whose path never reaches a wheel."""

import importlib
import sys
from pathlib import Path

# Python put this folder first, where ninja.py or ops.py would hide a package that torch or a setup.py imports.
sys.path[0] = str(Path(__file__).absolute().parents[1])
cli = importlib.import_module("builder.cli")
del sys.path[0]
cli.main()
