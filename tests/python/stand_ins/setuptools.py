"""As much of setuptools as the builder touches."""

import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace


class BuildExt:
    build_lib = "build/lib"

    def __init__(self, extensions):
        self.extensions, self.compiler = extensions, SimpleNamespace()

    def build_extensions(self):
        Path(self.build_lib, "deepspeed/ops").mkdir(parents=True)
        for extension in self.extensions:
            self.build_extension(extension)

    def build_extension(self, extension):
        for compiler, source, flags in extension.compiles:
            self.compiler.spawn([compiler, "-g", "-fPIC", "-c", source, "-o", f"{source}.o", *flags])
        objects = [f"{source}.o" for _, source, _ in extension.compiles]
        module = f"{self.build_lib}/{extension.name.replace('.', '/')}{extension.suffix}"
        self.compiler.spawn(["g++", "-shared", "-g", *objects, "-ltorch", "-o", module, *extension.extra_link_args])


def setup(ext_modules, cmdclass):
    cmdclass["build_ext"](ext_modules).build_extensions()
    folder = Path(sys.argv[sys.argv.index("--dist-dir") + 1])
    folder.mkdir()
    with zipfile.ZipFile(folder / "deepspeed-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("command.txt", " ".join(sys.argv))
        for path in Path(BuildExt.build_lib).rglob("*"):
            if path.is_file():
                wheel.write(path, path.relative_to(BuildExt.build_lib))
