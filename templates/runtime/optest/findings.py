"""Causes and their fixes. dsrecipe writes their words from its catalog into findings.json, beside this file."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path


@dataclass
class Finding:
    id: str
    cause: str
    fix: str
    within: str | None = None


class Unusable(Exception):
    """The environment is too broken to try any op. Its argument is the Finding."""


@lru_cache
def observations() -> dict[str, dict[str, str]]:
    return dict(json.loads(Path(__file__).with_name("findings.json").read_text()))


def seen(observation: str, **details: str) -> Finding:
    words = observations()[observation]
    return Finding(words["id"], words["cause"].format(**details), words["fix"].format(**details))


def finding_in(error: str) -> Finding | None:
    """The cause that an error's text shows, if it is a known one."""
    for name, words in observations().items():
        if "errors" in words and re.search(words["errors"], error):
            return seen(name, error=error)
    return None
