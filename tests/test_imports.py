"""The package's imports run one way."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import eqsift
import pytest

ROOT = Path(eqsift.__file__).parent


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def imports():
    """Each `(importer, imported)` within eqsift, also in functions and under `TYPE_CHECKING`."""
    paths = {module_of(path): path for path in ROOT.rglob("*.py")}
    for importer, path in paths.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{importer} has a relative import"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for name in (prefix + alias.name for alias in node.names):
                    if name.startswith("eqsift.") and (name := name.removeprefix("eqsift.")) != "_core":
                        yield importer, name if name in paths else name.rpartition(".")[0] or "the top level"


@pytest.mark.parametrize("depth", [1, None], ids=["packages", "modules"])
def test_no_imports_form_a_circle(depth):
    graph = defaultdict(set)
    for pair in imports():
        importer, imported = (".".join(name.split(".")[:depth]) for name in pair)
        graph[importer] |= {imported} - {importer}
    order = list(TopologicalSorter(graph).static_order())  # a CycleError names the circle
    assert order.index("formula") < order.index("loading")
    assert "the top level" not in order, "a name from `eqsift` itself hides which module is needed"
