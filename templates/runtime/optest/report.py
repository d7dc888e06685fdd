"""What the op test found, and how it is told."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Callable

from .findings import Finding, Unusable, finding_in, seen


@dataclass
class Result:
    name: str
    status: str  # passed, failed, loaded (an op that was imported and not run) or skipped
    reason: str


class NotRun(Exception):
    """This machine lacks what a case needs."""


class NotLoaded(NotRun):
    pass


class WrongNumbers(Exception):
    pass


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:600]}"


def require(load: Callable[[], Any], if_it_fails: str) -> Any:
    try:
        return load()
    except Exception as error:
        raise Unusable(seen(if_it_fails, error=describe(error))) from error


def attempt(name: str, task: Callable[[], str], if_not_run: str) -> Result:
    try:
        return Result(name, "passed", task())
    except NotRun as reason:
        return Result(name, "skipped" if isinstance(reason, NotLoaded) else if_not_run, f"not run: {reason}")
    except Exception as error:
        return Result(name, "failed", describe(error))


def finding_for(failure: Result) -> Finding:
    return replace(finding_in(failure.reason) or seen("any-error", error=failure.reason), within=failure.name)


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
