"""main.py WORK BUILD...: the builds, their costs and ratios, and whether they gave the same ops. run.sh starts it."""

import os
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import builds
from compare import compare

FOUR_ARCHS = "8.0;8.6;8.9;9.0"
TARGETS = {"stock": 5, "ninja": 2.5}


def options_from(work):
    """Ours is built with what ops.env tells the installer."""
    config = dict(
        word.split("=", 1) for word in shlex.split((work / "images/bench/ops.env").read_text(), comments=True)
    )
    ops = config["OPS"].split()
    return SimpleNamespace(
        work=work,
        sdist=next(work.glob("sdist/deepspeed-*.tar.gz")),
        source=work / "sdist/tree",
        builder_arguments=["--cpus", *config["CPUS"].split(), *config.get("OPTIONS", "").split(), "--ops", *ops],
        gpu_archs=config["GPU_ARCHS"],
        ops=ops,
    )


def print_costs(results):
    print(f"\n{'build':8}{'wall s':>9}{'CPU s':>9}{'peak MB':>9}{'wheel MB':>10}")
    for name, result in results.items():
        megabytes = result["memory"] / 1e6, result["wheel"].stat().st_size / 1e6
        print(f"{name:8}{result['wall']:9.0f}{result['cpu']:9.0f}{megabytes[0]:9.0f}{megabytes[1]:10.1f}")
    for name, result in results.items() if "ours" in results else []:
        wall, cpu = (result[cost] / results["ours"][cost] for cost in ("wall", "cpu"))
        target = f" (target {TARGETS[name]})" if name in TARGETS else ""
        if name != "ours":
            print(f"{name} over ours: {wall:.2f} in wall time{target}, {cpu:.2f} in CPU time")


def main():
    options, cores = options_from(Path(sys.argv[1])), str(len(os.sched_getaffinity(0)))
    ways = {
        "ours": lambda: builds.ours(options, "ours", options.gpu_archs),
        "ninja": lambda: builds.stock(options, "ninja", DS_ENABLE_NINJA="1", MAX_JOBS=cores),
        "stock": lambda: builds.stock(options, "stock"),
        "four": lambda: builds.ours(options, "four", FOUR_ARCHS),
    }
    if unknown := set(sys.argv[2:]) - set(ways):
        sys.exit(f"error: there is no build called {', '.join(unknown)}; there are {', '.join(ways)}")
    print(f"{options.sdist.name}: {len(options.ops)} ops for {options.gpu_archs} ('four': {FOUR_ARCHS}), {cores} cores")
    results = {name: ways[name]() for name in sys.argv[2:] or ways}
    print_costs(results)
    reference = results.get("stock") or results.get("ninja")
    if reference and "ours" in results and not compare(reference["wheel"], results["ours"]["wheel"], options.ops):
        sys.exit("error: the ops are not the same")


if __name__ == "__main__":
    main()
