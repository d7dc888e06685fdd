"""Stand-ins for PyPI, PyTorch's index and Debian's archive, with tiny packages for the real uv and apt.

archives.py FOLDER            publishes the first state of each
archives.py FOLDER --later    publishes newer releases as well
"""

import hashlib
import io
import subprocess
import sys
import tarfile
import zipfile
from email.utils import formatdate
from pathlib import Path
from urllib.parse import quote

root = Path(sys.argv[1])
later = "--later" in sys.argv

EXTRAS = {"nvcc": "nvidia-cuda-nvcc==13.0.1", "curand": "nvidia-curand==10.1"}
WHEELS = [
    ("torch", "2.11.0", ["fsspec", "cuda-toolkit==13.0.2"]),
    ("cuda-toolkit", "13.0.2", [f"{need}; extra == '{extra}'" for extra, need in EXTRAS.items()]),
    ("nvidia-cuda-nvcc", "13.0.1", []),
    ("nvidia-curand", "10.1", []),
    ("nvidia-cutlass", "4.2.0.0", ["not-published"]),
    ("deepspeed-kernels", "0.0.1.dev1698255861", ["cmake"]),
    ("cmake", "4.0", []),
    ("fsspec", "1.0", []),
    ("fsspec", "2.0", []),
    ("datasets", "1.0", ["fsspec<2"]),
    ("engine", "0.1", ["torch"]),
    ("engine", "1.0", ["torch==2.11.0"]),
    ("trainer", "1.0", ["deepspeed"]),
    ("cuda-toolkit", "12.6.3", ["nvidia-curand-cu12; extra == 'curand'"]),
    ("nvidia-curand-cu12", "10.0", []),
    ("torchvision", "0.26.0", ["torch==2.11.0"]),
    ("detector", "1.0", ["torchvision"]),
    ("tensorflow", "2.14.1", []),
    ("tensorflow", "2.21.0", ["nvidia-cuda-nvcc-cu12>=12.5.82; extra == 'and-cuda'"]),
    ("nvidia-cuda-nvcc-cu11", "11.8.89", []),
    ("nvidia-cuda-nvcc-cu12", "12.5.82", []),
    ("nvidia-cuda-nvcc-cu12", "12.9.86", []),
    *((name, "1.0", []) for name in ("uv", "setuptools", "wheel", "ninja", "nvidia-ml-py", "tqdm", "numpy")),
]
PYTORCH = {
    "cu126": [
        ("torch", "2.11.0+cu126", ["fsspec"]),
        ("torchvision", "0.26.0+cu126", ["torch==2.11.0+cu126"]),
        ("fsspec", "0.1", []),
    ],
    "rocm7.2": [("torch", "2.11.0+rocm7.2", ["triton-rocm==3.6.0"]), ("triton-rocm", "3.6.0", [])],
    "xpu": [("torch", "2.11.0+xpu", ["triton-xpu==3.6.0"]), ("triton-xpu", "3.6.0", [])],
    "cpu": [("torch", "2.11.0+cpu", ["fsspec"])],
}
SDISTS = [("deepspeed", "0.19.9", ["torch", "tqdm", "ninja"]), ("source-only", "1.0", [])]
DEBS = [
    ("base-files", "1", "Essential: yes\nDepends: libc6"),
    ("libc6", "2.36-1", ""),
    ("libssl3", "3.0-1", ""),
    ("git", "1:2.39-1", "Depends: libc6\nRecommends: less"),
    ("mawk", "1", "Priority: required"),
    ("apt", "1", "Depends: libssl3"),
    ("g++-12", "12", "Depends: gcc-12"),
    *(
        (name, "1", "")
        for name in "usr-is-merged ca-certificates python3.11-venv python3.11-dev gcc-12 libc6-dev less".split()  # noqa: SIM905
    ),
    ("libaio1", "1", ""),
    ("libaio-dev", "1", ""),
]
if later:
    WHEELS += [("torch", "2.12.0", WHEELS[0][2]), ("tqdm", "2.0", []), ("ninja", "2.0", [])]
    DEBS += [("libc6", "2.36-2", ""), ("libssl3", "3.0-2", ""), ("libssl-dev", "3.0-2", "Depends: libssl3 (= 3.0-2)")]


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def metadata(name, version, requires):
    lines = ["Metadata-Version: 2.4", f"Name: {name}", f"Version: {version}"]
    lines += [f"Provides-Extra: {extra}" for extra in (*EXTRAS, "and-cuda")] + [
        f"Requires-Dist: {need}" for need in requires
    ]
    return "\n".join(lines) + "\n"


def wheel(name, version, requires):
    stem, content = f"{name.replace('-', '_')}-{version}", io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        files = {"METADATA": metadata(name, version, requires), "WHEEL": "Wheel-Version: 1.0\n", "RECORD": ""}
        for file, text in files.items():
            archive.writestr(zipfile.ZipInfo(f"{stem}.dist-info/{file}"), text)
    return f"{stem}-py3-none-any.whl", content.getvalue()


def sdist(name, version, requires):
    stem, content = f"{name.replace('-', '_')}-{version}", io.BytesIO()
    text = metadata(name, version, requires)
    # pip asks an sdist's backend for its metadata.
    backend = f"""def prepare_metadata_for_build_wheel(folder, config_settings=None):
        import os, shutil
        os.mkdir(folder + "/{stem}.dist-info")
        shutil.copy("PKG-INFO", folder + "/{stem}.dist-info/METADATA")
        return "{stem}.dist-info"
    """
    project = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for file, lines in {"PKG-INFO": text, "backend.py": backend, "pyproject.toml": project}.items():
            member = tarfile.TarInfo(f"{stem}/{file}")
            member.size = len(lines)
            archive.addfile(member, io.BytesIO(lines.encode()))
    return f"{stem}.tar.gz", content.getvalue()


def publish(index, make, packages, with_hashes=True):
    for package in packages:
        folder = root / index / package[0]
        folder.mkdir(parents=True, exist_ok=True)
        name, content = make(*package)
        if not (folder / name).exists():
            (folder / name).write_bytes(content)
            link = quote(name) + (f"#sha256={sha256(content)}" if with_hashes else "")
            with open(folder / "index.html", "a") as page:
                page.write(f'<a href="{link}">{name}</a>\n')


def publish_python():
    publish("simple", wheel, WHEELS)
    publish("simple", sdist, SDISTS)
    for build, wheels in PYTORCH.items():
        # Some of the real index's links have no hash.
        publish(f"whl/{build}", wheel, wheels, with_hashes=build != "cpu")


def publish_debs():
    listing = ""
    for name, version, fields in DEBS:
        path = root / "debian/pool" / f"{name}_{version.split(':')[-1]}_all.deb"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(path.name)
        listing += f"Package: {name}\nVersion: {version}\nArchitecture: all\nFilename: pool/{path.name}\n"
        listing += f"Size: {len(path.name)}\nSHA256: {sha256(path.read_bytes())}\n{fields}".rstrip() + "\n\n"
    for suite, packages in (("bookworm", listing), ("bookworm-updates", "")):
        folder = root / "debian/dists" / suite
        release = f"Codename: {suite}\nDate: {formatdate(usegmt=True)}\nComponents: main\n"
        release += "Architectures: amd64 arm64\nSHA256:\n"
        for arch in ("amd64", "arm64"):
            path = folder / f"main/binary-{arch}/Packages"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(packages)
            release += f" {sha256(packages.encode())} {len(packages)} {path.relative_to(folder)}\n"
        sign = ["gpg", "--batch", "--yes", "--clearsign", "--output", folder / "InRelease"]
        subprocess.run(sign, input=release, text=True, check=True)


publish_python()
publish_debs()
