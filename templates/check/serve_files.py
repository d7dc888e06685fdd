"""Lets dsrecipe read the files of the image that this runs in. src/inspect/server.c is the other end.

A request ends with a NUL. A reply is its length in four bytes, and then:
    (at the start)            JSON about this Python
    stat PATH, list FOLDER    for each entry its name, its kind, and its size or target, each ending with a NUL
    read OFFSET LENGTH PATH   the bytes
What is not there, or can't be read, has an empty reply.
"""

# ruff: noqa: E402
from __future__ import annotations

import sys

sys.path[:] = filter(None, sys.path)  # or a json.py in the working folder would be imported

import contextlib
import importlib.util
import json
import os
import stat


def about() -> bytes:
    # An editable install may be on no path.
    found = [importlib.util.find_spec(name) for name in ("torch", "deepspeed")]
    homes = [os.path.dirname(os.path.dirname(spec.origin)) for spec in found if spec and spec.origin]
    description = {
        "executable": os.path.abspath(sys.executable),
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "sites": [os.path.abspath(site) for site in sys.path + homes],
        "environment": [f"LD_LIBRARY_PATH={os.environ.get('LD_LIBRARY_PATH', '')}"],
    }
    return json.dumps(description).encode()


def entry(path: bytes) -> bytes:
    status = os.lstat(path)
    kind, detail = b"folder" if stat.S_ISDIR(status.st_mode) else b"file", b"%d" % status.st_size
    if stat.S_ISLNK(status.st_mode):
        kind, detail = b"link", os.readlink(path)
    return b"\0".join([os.path.basename(path), kind, detail, b""])


def answer(verb: bytes, rest: bytes) -> bytes:
    with contextlib.suppress(OSError):
        if verb == b"stat":
            return entry(rest)
        if verb == b"list":
            return b"".join(entry(rest + name) for name in os.listdir(rest))
        offset, length, path = rest.split(b" ", 2)
        with open(path, "rb") as file:
            return os.pread(file.fileno(), int(length), int(offset))
    return b""


def send(reply: bytes) -> None:
    sys.stdout.buffer.write(len(reply).to_bytes(4, sys.byteorder) + reply)
    sys.stdout.buffer.flush()


def main() -> None:
    send(about())
    pending = b""
    for received in iter(lambda: os.read(0, 1 << 16), b""):
        *requests, pending = (pending + received).split(b"\0")
        for request in requests:
            send(answer(*request.split(b" ", 1)))


if __name__ == "__main__":
    main()
