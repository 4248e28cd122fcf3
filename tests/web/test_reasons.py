"""Every reason that the daemon can give has words on the page."""

import ast
import re
from pathlib import Path

import edge

EDGE = Path(edge.__file__).parent
SOURCES = [
    "tracking/*.py",
    "occupancy/*.py",
    "light/health.py",
    "pipeline/analysis.py",
    "pipeline/pipeline.py",
]


def phrases(node):
    """The strings of several words, less docstrings, errors, log lines and pieces of f-strings."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value:
        yield node.value
    docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    logged = isinstance(node, ast.Expr) and ast.unparse(node).startswith("log.")
    if not (docstring or logged or isinstance(node, ast.Raise | ast.JoinedStr)):
        for child in ast.iter_child_nodes(node):
            yield from phrases(child)


def test_no_reason_is_left_without_words():
    table = (EDGE / "outputs/web/static/reasons.js").read_text()
    words = dict(re.findall(r'^  "(.*)": "(.*)",$', table, re.MULTILINE))
    paths = [path for pattern in SOURCES for path in EDGE.glob(pattern)]
    reasons = {phrase for path in paths for phrase in phrases(ast.parse(path.read_text()))}
    assert {"gone before confirm_after_s", "only a change of light"} < reasons
    assert reasons <= set(words), "add these to reasons.js"
    assert not [text for text in words.values() if "_" in text]
