"""tap.py FOLDER: runs its unittest cases and reports each in TAP, so that tests/run counts them, and sees a skip."""

import itertools
import sys
import unittest

numbers = itertools.count(1)


def report(verdict, test, remark=""):
    print(f"{verdict} {next(numbers)} - {test.id()}{remark}", file=sys.__stdout__)


class Passes(unittest.TestResult):
    def addSuccess(self, test):
        report("ok", test)


result = Passes()
unittest.defaultTestLoader.discover(sys.argv[1]).run(result)
for test, reason in result.skipped:
    report("ok", test, f" # skip {reason}")
for test, traceback in result.errors + result.failures:
    report("not ok", test, "".join(f"\n# {line}" for line in traceback.splitlines()))
sys.exit(not result.wasSuccessful() or not result.testsRun)
