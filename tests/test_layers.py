"""Imports run one way, lazy ones included."""

import ast
from graphlib import TopologicalSorter

from tests.listings import ROOT

# Each may import only from itself and from earlier lines.
LAYERS = (
    "arrays batches errors progress records sparse",
    "io",
    "evaluation postgres",
    "language",
    "models",
    "linking",
    "decisions",
    "store",
    "scoring web",
    "engines",
    "jobs",
    "workspace",
    "shortcuts service",
    "enron transactions",
    "cli",
    "__main__",
)
FRONTS = {"fraudlang"}  # which only names what is public
FILES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for file in (ROOT / "fraudlang").rglob("*.py")
}


def imported_by(module):
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_text())):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            found.update(name if name in FILES else node.module for name in inner)
    return found & FILES.keys()


IMPORTS = {module: imported_by(module) for module in FILES.keys() - FRONTS}


def test_no_package_imports_from_a_later_one():
    rank = {name: place for place, line in enumerate(LAYERS) for name in line.split()}

    def allowed(module, other):
        own = module.split(".")[1]
        if other in FRONTS:
            return own == "cli"
        return own == other.split(".")[1] or rank[own] > rank[other.split(".")[1]]

    assert [(m, o) for m, others in IMPORTS.items() for o in others if not allowed(m, o)] == []


def test_no_modules_import_each_other():
    assert set(TopologicalSorter(IMPORTS).static_order()) >= IMPORTS.keys()
