"""channel.py FOLDER [--later]: a stand-in for conda-forge with programs and Python packages that really run."""

import hashlib
import io
import json
import sys
import tarfile
from pathlib import Path

root = Path(sys.argv[1], "conda-forge")
SITE = "lib/python3.11/site-packages"
PYTHON = "python >=3.11,<3.12.0a0"
PLACEHOLDER = "/opt/anaconda1anaconda2anaconda3"


def programs(*names):
    return {f"bin/{name}": f"#!/bin/sh\necho conda-{name}\n" for name in names}


PACKAGES = [
    # micromamba asks it what pip has installed.
    ("python", "3.11.9", ["libzlib"], {"bin/python": "#!/bin/sh\necho {}\n", **programs("idle3")}),
    ("pip", "1.0", [PYTHON], {}),
    ("libzlib", "1.0", [], {}),
    ("fetcher", "1.0", ["libzlib", "helpers"], programs("fetch", "tac", "gcc")),
    ("helpers", "1.0", [], programs("sort", "fetch-helper")),
    ("hasher", "1.0", [], programs("hash-it", ".hasher-tidy.sh")),
    # The index has these releases too.
    *(("fsspec", version, [PYTHON], {}) for version in ("1.0", "2.0")),
    ("numpy", "1.0", [PYTHON, "libopenblas"], {f"{SITE}/numpy.py": "raise SystemExit('a second numpy')\n"}),
    ("libopenblas", "1.0", [], {}),
    ("pytorch", "2.11.0", [PYTHON, "libtorch"], {}),
    ("libtorch", "2.11.0", [], {}),
    ("engine", "1.0", [PYTHON, "pytorch"], {}),
    # The index's project of this name has no such release.
    ("detector", "7.0", [PYTHON, "numpy >=1,<3.0a0", "fsspec <2"], {
        f"{SITE}/detector.py": "ORIGIN = 'conda'\n",
        "bin/detect": f"#!{PLACEHOLDER}/bin/python3.11\nimport detector, sys; print(detector.ORIGIN, sys.prefix)\n",
    }),
    ("datasets", "1.0", [PYTHON, "cuda-version"], {}),
    *(("cuda-version", version, [], {}) for version in ("13.0", "13.4")),
    ("kernels", "1.0", [PYTHON, "libtorch"], {}),
]  # fmt: skip
if "--later" in sys.argv:
    PACKAGES += [("fetcher", "2.0", [], programs("fetch")), ("hasher", "2.0", [], {})]


def package(index, files):
    with_prefix = [name for name, text in files.items() if PLACEHOLDER in text]
    about = {"index.json": json.dumps(index), "files": "\n".join(files), "has_prefix": "\n".join(with_prefix)}
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:bz2") as archive:
        for name, text in {**{f"info/{name}": text for name, text in about.items()}, **files}.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


records = {"linux-64": {}, "noarch": {}}
for subdir in records:
    (root / subdir).mkdir(parents=True, exist_ok=True)
for name, version, depends, files in PACKAGES:
    index = {"name": name, "version": version, "build": "h0_1", "build_number": 1, "depends": depends}
    content, file = package(index, {f"share/{name}": version, **files}), f"{name}-{version}-h0_1.tar.bz2"
    (root / "linux-64" / file).write_bytes(content)
    hashes = {kind: hashlib.new(kind, content).hexdigest() for kind in ("sha256", "md5")}
    records["linux-64"][file] = {**index, **hashes, "size": len(content), "subdir": "linux-64"}
for subdir, packages in records.items():
    repodata = {"info": {"subdir": subdir}, "packages": packages, "packages.conda": {}}
    (root / subdir / "repodata.json").write_text(json.dumps(repodata))
