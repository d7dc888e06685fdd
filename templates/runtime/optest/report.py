"""What the op test found, and how it is told."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Any, Callable

REBUILD = "Build the environment again from its lock."
COMPILE_HERE = "Compile the ops for this environment: `dsrecipe build`, or bootstrap.sh."

# What an error says, its id, and its fix. The first that matches counts.
SYMPTOMS = [
    ("no kernel image|invalid device function", "ops-lack-gpu-arch", "Add this GPU to `gpus`, and build again."),
    ("unsupported toolchain|driver version is insufficient", "driver-too-old", "Set `driver`, and build again."),
    ("Illegal instruction|this CPU lacks", "cpu-illegal-instruction", "Use a newer CPU, or build with another `cpu`."),
    ("GLIBCXX_|CXXABI_", "libstdcxx-too-old", "Take the old libstdc++ off the library path."),
    ("undefined symbol|(PyTorch|CUDA) version mismatch", "ops-built-for-other-torch", COMPILE_HERE),
    ("built without CUDA", "tf-gpu-libraries-missing", REBUILD),
    ("cannot open shared object", "library-missing", "Install the package that has that library."),
    ("not prebuilt|No module named 'deepspeed", "ops-not-prebuilt", COMPILE_HERE),
    ("file too short|invalid ELF header", "file-damaged", REBUILD),
    ("out of memory", "gpu-out-of-memory", "End what else is using the GPU, and run the test again."),
    ("/dev/shm|shared memory segment", "shm-too-small", "Start the container with --shm-size=1g or more."),
    ("WrongNumbers", "wrong-numbers", "Build it again. If that changes nothing, try another machine or DeepSpeed."),
    ("^did not finish", "timed-out", "Run it again on an idle machine; --time-limit gives it longer."),
    ("^crashed", "crashed", "Build it again. If that changes nothing, try another machine or DeepSpeed."),
]


@dataclass
class Result:
    name: str
    status: str  # passed, failed, loaded (an op that was imported and not run) or skipped
    reason: str


@dataclass
class Finding:
    id: str
    cause: str
    fix: str
    within: str | None = None


class Unusable(Exception):
    """The environment is too broken to try any op. The arguments are a Finding's."""


class NotRun(Exception):
    """This machine lacks what a case needs."""


class NotLoaded(NotRun):
    pass


class WrongNumbers(Exception):
    pass


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:600]}"


def require(module: str, load: Callable[[], Any]) -> Any:
    try:
        return load()
    except Exception as error:
        cause = f"{module} can't be imported: {describe(error)}"
        raise Unusable(f"{module}-unusable", cause, "Install it, or build again.") from error


def attempt(name: str, task: Callable[[], str], if_not_run: str) -> Result:
    try:
        return Result(name, "passed", task())
    except NotRun as reason:
        return Result(name, "skipped" if isinstance(reason, NotLoaded) else if_not_run, f"not run: {reason}")
    except Exception as error:
        return Result(name, "failed", describe(error))


def finding_for(failure: Result) -> Finding:
    for pattern, cause_id, fix in SYMPTOMS:
        if re.search(pattern, failure.reason):
            return Finding(cause_id, failure.reason, fix, failure.name)
    return Finding("run-failed", failure.reason, REBUILD, failure.name)


@dataclass
class Report:
    gpu: str | None = None
    accelerator: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    ops: list[Result] = field(default_factory=list)
    checks: list[Result] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def all_findings(self) -> list[Finding]:
        return self.findings + [finding_for(row) for row in self.ops + self.checks if row.status == "failed"]

    def as_text(self) -> str:
        versions = [f"{name} {version}" for name, version in self.versions.items()]
        lines = [", ".join([*versions, self.gpu or "no GPU"])]
        width = max((len(row.name) for row in self.ops + self.checks), default=0)
        for row in self.ops + self.checks:
            mark = {"passed": "OK", "failed": "FAILED"}.get(row.status, row.status)
            lines.append(f"{row.name + ' ' + mark:{width + 7}}  {row.reason}")
            if row.status == "failed":
                lines.append(f"  fix: {finding_for(row).fix}")
        lines += [f"FAILED: {finding.cause}\n  fix: {finding.fix}" for finding in self.findings]
        count = {status: sum(op.status == status for op in self.ops) for status in ("passed", "loaded", "failed")}
        lines.append("ops: {passed} passed, {loaded} loaded and not run, {failed} failed".format(**count))
        if self.gpu is None and self.accelerator != "cpu" and count["loaded"] and not self.all_findings():
            lines.append("No CUDA op has been run. Run dsrecipe-optest on the GPU machine.")
        return "\n".join(lines)

    def as_json(self) -> str:
        findings = [{"id": one.id, "cause": one.cause, "fix": one.fix, "in": one.within} for one in self.all_findings()]
        return json.dumps({"ok": not findings, **asdict(self), "findings": findings, "text": self.as_text()})
