"""Several C++ files as one unit, so that the headers are read and instantiated once."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from .sources import INCLUDE, Sources, code_of, words_of

# DeepSpeed's files are clang-formatted: what is at file or namespace scope starts in the first column.
DEFINITION = re.compile(r"^(?!#|using\b|namespace\b|template\b)(?=\w)[^(=;{}\n]*?(?<![:\w])(\w+)\s*[(=;{\[]", re.M)
MACRO = re.compile(r"^[ \t]*#[ \t]*(?:define|undef)[ \t]+(\w+)", re.M)


def private_names(source: Path) -> set[str]:
    """What the file keeps to itself, and another may define as well."""
    text = source.read_text(errors="replace")
    hidden = re.findall(r"^namespace \{$(.*?)^\}  // namespace$", text, re.M | re.S)
    hidden += re.findall(r"^(?:static|constexpr) .*\n.*|^const [^(\n]*=", code_of(source), re.M)
    return {name for part in hidden for name in DEFINITION.findall(part)}


def steers_its_headers(part: Sources) -> bool:
    """Whether it sets a macro ahead of an include. In a merged unit, that header may have been read already."""
    code = code_of(part.files[-1])
    # To repeat a line that its own headers have outside any #if changes nothing.
    unconditional = (re.split(r"(?m)^\s*#\s*if", code_of(header))[0] for header in part.files[:-1])
    repeated = {line.strip() for text in unconditional for line in text.splitlines()}
    return any(
        macro[0].strip() not in repeated and INCLUDE.search(code, macro.end())
        for macro in re.finditer(MACRO.pattern + ".*", code, re.M)
    )


def is_guarded(header: Path) -> bool:
    return bool(re.search(r"^#\s*pragma\s+once|\A\s*#\s*ifndef", code_of(header), re.M))


def merged_text(parts: list[Sources]) -> str | None:
    """None where merging could change what any of the files means."""
    sources = [part.files[-1] for part in parts]
    readers = Counter(header for part in parts for header in part.files[:-1])
    private = {source: private_names(source) for source in sources}
    # A private name that another file uses too gets a number, which a header must not see.
    clashing = {
        source: {name for name in names if any(name in words_of(other) for other in sources if other != source)}
        for source, names in private.items()
    }
    in_headers = frozenset().union(*map(words_of, readers))
    if any(map(steers_its_headers, parts)) or any(names & in_headers for names in clashing.values()):
        return None

    # #import reads a header once, guarded or not.
    lines = [f'#import "{header}"' for header, count in readers.items() if count > 1 and not is_guarded(header)]
    for number, source in enumerate(sources):
        macros = sorted(clashing[source] | set(MACRO.findall(code_of(source))))
        lines += [f'#pragma push_macro("{name}")' for name in macros]
        lines += [f"#define {name} {name}_{number}" for name in sorted(clashing[source])]
        lines.append(f'#include "{source}"')
        lines += [f'#pragma pop_macro("{name}")' for name in macros]
    return "\n".join(lines) + "\n"
