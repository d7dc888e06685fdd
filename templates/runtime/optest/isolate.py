"""Runs each task in a process of its own, so that a crash or a hang fails that task alone."""

from __future__ import annotations

import contextlib
import os
import pickle
import resource
import signal
import tempfile
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

SECONDS_TO_STOP = 5


@dataclass
class Death:
    how: str
    output: str

    def last_words(self) -> str:
        """An uncaught C++ exception is followed by its stack, which says less."""
        lines = self.output.strip().splitlines()
        telling = [line.partition("what():")[2].strip() for line in lines if "what():" in line] or lines
        return ": ".join([self.how, *(line[:300] for line in telling[-1:])])


class Child:
    """A fork, which saves importing torch again. So the parent must never start CUDA."""

    def __init__(self, task: Callable[[], Any]) -> None:
        self.result, self.output = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self.start = time.monotonic()
        self.pid = os.fork()
        if self.pid == 0:
            self.perform(task)

    def perform(self, task: Callable[[], Any]) -> NoReturn:
        try:
            os.setpgid(0, 0)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.chdir(tempfile.gettempdir())  # gds leaves files where it runs
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(self.output.fileno(), 1)
            os.dup2(self.output.fileno(), 2)
            self.result.write(pickle.dumps(task()))
            self.result.flush()
        except Exception:
            os.write(2, traceback.format_exc().encode())
            os._exit(1)
        finally:
            os._exit(0)

    def stop(self) -> None:
        """A launcher gets a moment to end its ranks."""
        deadline = time.monotonic() + SECONDS_TO_STOP
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGTERM)
            while time.monotonic() < deadline:
                with contextlib.suppress(ChildProcessError):
                    os.waitpid(self.pid, os.WNOHANG)
                os.killpg(self.pid, 0)
                time.sleep(0.02)
            os.killpg(self.pid, signal.SIGKILL)

    def death(self, how: str) -> Death:
        self.output.seek(0)
        return Death(how, self.output.read().decode(errors="replace"))

    def outcome(self, time_limit: float) -> Any:
        """None while it is still at work."""
        ended, status = os.waitpid(self.pid, os.WNOHANG)
        if not ended:
            if time.monotonic() - self.start < time_limit:
                return None
            self.stop()
            return self.death(f"did not finish in {time_limit:g} s")
        if os.WIFSIGNALED(status):
            return self.death(f"crashed ({signal.strsignal(os.WTERMSIG(status))})")
        self.result.seek(0)
        result = self.result.read()
        return pickle.loads(result) if result else self.death(f"crashed (status {os.WEXITSTATUS(status)})")


def run_isolated(tasks: list[Callable[[], Any]], time_limit: float, at_once: int = 1) -> list[Any]:
    """What each task returned, or its Death."""
    outcomes: list[Any] = [None] * len(tasks)
    waiting = list(enumerate(tasks))
    running: dict[int, Child] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                index, task = waiting.pop(0)
                running[index] = Child(task)
            time.sleep(0.005)
            for index, child in list(running.items()):
                outcomes[index] = child.outcome(time_limit)
                if outcomes[index] is not None:
                    del running[index]
    finally:
        for child in running.values():
            child.stop()
    return outcomes
