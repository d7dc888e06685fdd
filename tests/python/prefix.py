"""A prefix for the installer's tests. The installer reads its paths as it is imported, so all tests share these."""

import atexit
import contextlib
import importlib
import io
import os
import shutil
import tempfile
import unittest
from pathlib import Path
from unittest import mock

FOLDER = Path(tempfile.mkdtemp())
PREFIX = FOLDER / "prefix"
atexit.register(shutil.rmtree, FOLDER)


def module(name):
    variables = {"VIRTUAL_ENV": f"{PREFIX}/env", "DSRECIPE_INPUTS": f"{FOLDER}/inputs", "DSRECIPE_LIVE": "1"}
    with mock.patch.dict(os.environ, variables):
        return importlib.import_module(f"install.{name}")


class InPrefix(unittest.TestCase):
    def setUp(self):
        shutil.rmtree(FOLDER)
        PREFIX.mkdir(parents=True)
        self.output = io.StringIO()
        for context in (contextlib.redirect_stdout(self.output), mock.patch.dict(os.environ)):
            context.__enter__()
            self.addCleanup(context.__exit__, None, None, None)

    def assert_said(self, text):
        self.assertIn(text, self.output.getvalue())
        self.output.seek(0)
        self.output.truncate()
