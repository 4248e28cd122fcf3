"""The manual's links lead somewhere, and its settings load."""

import re
from pathlib import Path

import pytest

from edge.settings.load import load_settings

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = sorted(ROOT.glob("docs/*.md"))
each_page = pytest.mark.parametrize(
    "page", [README, ROOT / "CHANGELOG.md", *PAGES], ids=lambda page: page.name
)


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in README.read_text()] == []


def test_every_example_of_settings_loads(tmp_path):
    examples = [text for page in PAGES for text in re.findall(r"(?ms)^```toml\n(.*?)^```", page.read_text())]
    assert examples
    for text in examples:
        (tmp_path / "example.toml").write_text(text)
        assert load_settings(tmp_path / "example.toml", []).model_fields_set, text
