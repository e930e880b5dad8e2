"""The source includes only what lies below it, as docs/extending.md describes."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A folder may include its own files and those of earlier rows, but not of others in its row.
LAYERS = [
    ["geometry"],
    ["fem"],
    ["contact"],
    ["src/scene", "src/system"],
    ["src/model"],
    ["src/step"],
    ["src/remesh", "src/diagnostics", "src/adjoint", "src/realtime"],
    ["src/results", "src/fclib"],
    ["src/run"],
    ["src/studies", "src/library"],
    ["src/cli", "src/python"],
    ["src/viewer"],
]
RANKS = {folder: rank for rank, row in enumerate(LAYERS) for folder in row}


def includes():
    """By module, which is a header with its source file."""
    graph = {}
    for top in ("geometry", "fem", "contact", "src"):
        for path in (ROOT / top).rglob("*"):
            if path.suffix in (".h", ".cpp", ".cu") and "include" not in path.relative_to(ROOT).parts:
                module = str(path.relative_to(ROOT).with_suffix(""))
                found = re.findall(r'^#include "(\w+/[^"]+)\.h"', path.read_text(), re.MULTILINE)
                graph.setdefault(module, set()).update(set(found) - {module})
    return graph


def layer_of(module):
    return next(folder for folder in RANKS if module.startswith(folder + "/"))


def test_no_folder_includes_a_later_one():
    graph = includes()
    assert "src/step/balance" in graph["src/step/warped_inverse"]
    upward = [
        (module, used)
        for module, all_used in graph.items()
        for used in all_used
        if layer_of(used) != layer_of(module) and RANKS[layer_of(used)] >= RANKS[layer_of(module)]
    ]
    assert upward == []


def test_no_modules_include_each_other():
    graph = includes()
    assert set(TopologicalSorter(graph).static_order()) >= set(graph)


def test_calls_that_only_linux_has_are_in_one_file():
    linux_only = re.compile(r'"/proc/|\b(prctl|pipe2|mallopt|sched_\w+|\w+_np)\(|SOCK_CLOEXEC|MSG_NOSIGNAL')
    sources = [path for top in ("geometry", "fem", "contact", "src") for path in (ROOT / top).rglob("*.cpp")]
    assert [path for path in sources if linux_only.search(path.read_text())] == [
        ROOT / "src/system/linux.cpp"
    ]
