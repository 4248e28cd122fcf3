"""Writes the reference at the end of docs/configuration.md. Run by scripts/document-settings."""

import sys
from itertools import groupby
from pathlib import Path

from edge.cli.show import literal
from edge.settings.catalog import AREAS, Declaration, declarations
from edge.settings.detection import Occupancy

MARKER = "<!-- The rest is written by scripts/document-settings. -->\n"
HEADER = ["| Key | Default | Values | Remote | Meaning |", "|---|---|---|---|---|"]
REMARKS = {
    "zones": "A zone may also set any key of `[occupancy]` for itself.",
    "ignore": "Nothing is detected in an ignored area.",
    "privacy": "Nothing is detected in a privacy area, and it is blacked out of every picture.",
}


def updated(page: str) -> str:
    lines = []
    for table, group in groupby(declarations().values(), lambda declaration: declaration.key[:-1]):
        own = [one for one in group if not (table[0] in AREAS and one.key[-1] in Occupancy.model_fields)]
        remark = [REMARKS[table[0]], ""] if table[0] in REMARKS else []
        lines += ["", f"### `[{'.'.join(table)}]`", "", *remark, *HEADER, *map(_row, own)]
    return page.partition(MARKER)[0] + MARKER + "\n".join(lines) + "\n"


def _row(declaration: Declaration) -> str:
    default = "" if declaration.default in (None, "", {}, ()) else f"`{literal(declaration.default)}`"
    cells = (
        f"`{declaration.key[-1]}`",
        default,
        _values(declaration),
        "yes" * declaration.remote,
        declaration.help,
    )
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _values(declaration: Declaration) -> str:
    if declaration.choices:
        return ", ".join(f"`{choice}`" for choice in declaration.choices)
    if declaration.minimum is not None and declaration.maximum is not None:
        return f"{declaration.minimum:g} to {declaration.maximum:g} {declaration.unit}".strip()
    kind = "path" if declaration.path else {"switch": "true, false"}.get(declaration.kind, declaration.kind)
    return f"{kind}, in {declaration.unit}" if declaration.unit else kind


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(updated(path.read_text(encoding="utf-8")), encoding="utf-8")
