"""Writes the reference at the end of docs/configuration.md. Run by scripts/document-settings."""

import sys
from itertools import groupby
from pathlib import Path

from edge.cli.show import literal
from edge.settings.catalog import AREAS, Declaration, declarations
from edge.settings.detection import Occupancy

MARKER = "<!-- The rest is written by scripts/document-settings. -->\n"
HEADER = ["| Key | Default | Values | Meaning |", "|---|---|---|---|"]
REMARKS = {
    "zones": "A zone may also set any key of `[occupancy]` for itself.",
    "ignore": "Nothing is detected in an ignored area.",
    "privacy": "Nothing is detected in a privacy area, and it is blacked out of every picture. "
    "It can be changed on the page, but not over MQTT.",
}


def updated(page: str) -> str:
    blocks = []
    described: set[str] = set()
    for table, group in groupby(declarations().values(), lambda declaration: declaration.key[:-1]):
        own, shared = list(group), []
        if table[0] in AREAS:
            # The kinds of area have keys in common, which are described only the first time.
            shared = [one.key[-1] for one in own if one.key[-1] in described]
            own = [one for one in own if one.key[-1] not in (*shared, *Occupancy.model_fields)]
            described.update(one.key[-1] for one in own)
        blocks += [f"### `[{'.'.join(table)}]`", _remarks(table[0], own, shared), _table(own)]
    return page.partition(MARKER)[0] + MARKER + "".join(f"\n{block}\n" for block in blocks if block)


def _remarks(section: str, own: list[Declaration], shared: list[str]) -> str:
    remarks = [REMARKS[section]] if section in REMARKS else []
    if shared:
        *others, last = (f"`{name}`" for name in shared)
        remarks.append(f"It takes {', '.join(others)} and {last}, as above.")
    if own and all(one.remote for one in own):
        remarks.append("Every key is remote.")
    elif remote := [f"`{one.key[-1]}`" for one in own if one.remote]:
        remarks.append(f"Remote keys: {', '.join(remote)}.")
    return " ".join(remarks)


def _table(own: list[Declaration]) -> str:
    return "\n".join([*HEADER, *map(_row, own)]) if own else ""


def _row(declaration: Declaration) -> str:
    default = "" if declaration.default in (None, "", {}, ()) else f"`{literal(declaration.default)}`"
    cells = (f"`{declaration.key[-1]}`", default, _values(declaration), declaration.help)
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
