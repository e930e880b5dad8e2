"""Runs clang-tidy on the files of a build, unless they have passed before with the very same input.

Nearly all of clang-tidy's time goes into the headers, so the files of one folder are checked as one unit.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TIDY = "clang-tidy-16"
ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "slipstick" / "tidy"


@dataclass(frozen=True)
class Source:
    path: Path
    compiler: tuple[str, ...]
    mark: Path


def read_source(entry: dict[str, str]) -> Source:
    """Its mark covers the settings, the flags and every file that is included, wherever the checkout lies."""
    words = shlex.split(entry["command"])
    compiler, source, folder = words[: words.index("-o")], entry["file"], entry["directory"]
    rule = subprocess.run([*compiler, "-M", source], cwd=folder, capture_output=True, text=True, check=False)
    included = [
        Path(folder, name.replace("\\ ", " ")) for name in re.findall(r"(?:\\ |[^\s\\])+", rule.stdout)[1:]
    ]
    digest = hashlib.sha256((TIDY + entry["command"].replace(str(ROOT), "")).encode())
    for path in [Path(source), *included, ROOT / ".clang-tidy"]:
        digest.update(path.read_bytes())
    return Source(Path(source), tuple(compiler), PASSED / digest.hexdigest())


def tidy(sources: list[Source], *options: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        unit = sources[0].path
        if len(sources) > 1:
            unit = Path(folder, "unit.cpp")
            unit.write_text("".join(f'#include "{source.path}"  // NOLINT\n' for source in sources))
        command = [TIDY, "--quiet", f"--config-file={ROOT / '.clang-tidy'}", *options, str(unit), "--"]
        flags = [*sources[0].compiler[1:], "-w", "-ferror-limit=0"]
        return subprocess.run([*command, *flags], capture_output=True, text=True, check=False)


def clashing(sources: list[Source]) -> list[Source]:
    """Those that do not compile after the others, because two files use one private name."""
    # A few files seldom clash, and trying them costs a third of checking them.
    if len(sources) <= 5:
        return []
    errors = tidy(sources, "--checks=-*,misc-definitions-in-headers")
    files = re.findall(r"^(.+?):\d+:\d+: error: .*clang-diagnostic-error", errors.stdout, re.MULTILINE)
    return [source for source in sources[1:] if str(source.path) in files]


def passes(sources: list[Source]) -> bool:
    apart = clashing(sources)
    together = [source for source in sources if source not in apart]
    done = tidy(together)
    if done.returncode == 0:
        for source in together:
            source.mark.touch()
    elif len(together) > 1 and "clang-diagnostic-error" in done.stdout:
        return all([passes(sources[::2]), passes(sources[1::2])])
    else:
        print(done.stdout or done.stderr, flush=True)
    return (not apart or passes(apart)) and done.returncode == 0


def main() -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    entries = json.loads(Path(sys.argv[1], "compile_commands.json").read_text())
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        units: dict[object, list[Source]] = defaultdict(list)
        for source in pool.map(read_source, entries):
            # Highway's kernels include themselves, and so stand alone.
            stands_alone = "foreach_target.h" in source.path.read_text()
            if not source.mark.exists():
                units[source.path if stands_alone else source.path.parent, source.compiler].append(source)
        failures = list(pool.map(passes, sorted(units.values(), key=len, reverse=True))).count(False)
    print(f"clang-tidy: {failures} of {len(units)} units have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
