"""Runs as an image's Python starts. A UID that the image doesn't know has no name, and no home for caches."""

import os
import pwd


def lend_caches(home: str) -> None:
    folder = os.path.join(os.environ.get("TMPDIR", "/tmp"), f"dsrecipe-{os.getuid()}")
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
    except OSError:
        return
    # Compiled code is loaded from there.
    if os.lstat(folder).st_uid != os.getuid():
        return
    for name in ("TRITON_HOME", "TRITON_CACHE_DIR", "TORCH_EXTENSIONS_DIR"):
        os.environ.setdefault(name, os.path.join(folder, name.lower()))
    # One that is there may hold models, and is worth reading.
    if not os.path.isdir(os.path.join(home, ".cache")):
        os.environ.setdefault("XDG_CACHE_HOME", folder)


try:
    pwd.getpwuid(os.getuid())
except KeyError:
    os.environ.setdefault("USER", str(os.getuid()))
if not os.access(os.path.expanduser("~"), os.W_OK):
    lend_caches(os.path.expanduser("~"))
