"""The packages form layers: none imports another that imports it back."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "edge"


def test_no_packages_import_each_other():
    needs = defaultdict(set)
    for file in SOURCE.glob("*/**/*.py"):
        package = file.relative_to(SOURCE).parts[0]
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("edge."):
                needs[package] |= {node.module.split(".")[1]} - {package}
    order = list(TopologicalSorter(needs).static_order())
    assert order.index("kernels") < order.index("pipeline") < order.index("service")
