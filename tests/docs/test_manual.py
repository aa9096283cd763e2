import re
from urllib.parse import unquote

import pytest

from scripts.references import DOCS, PART, PARTS, refreshed

ROOT = DOCS.parent
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)\s#]*)(?:#([^)\s]*))?\)")


def read(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    """As GitHub names them."""
    headings = re.findall(r"^#+ (.+)$", FENCED.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", read(page)))
    for path, anchor in dict.fromkeys(LINK.findall(prose)):
        target = page.parent / unquote(path) if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            yield f"{path}#{anchor}" if anchor else path


def test_the_references_are_up_to_date():
    stale = [page.name for page in PAGES if refreshed(read(page)) != read(page)]
    assert not stale, "run `make docs`"


def test_each_reference_stands_on_one_page():
    assert sorted(name for page in PAGES for name in PART.findall(read(page))) == sorted(PARTS)


def test_the_settings_page_names_every_variable():
    sources = [file for folder in ("app", "engine", "widgets") for file in (ROOT / folder).rglob("*.py")]
    variables = {name for file in sources for name in re.findall(r"\bCTXDECK_[A-Z_]+", read(file))}
    assert variables == set(re.findall(r"\bCTXDECK_[A-Z_]+", read(DOCS / "settings.md")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `b` c\n[`fine`](#a-b-c) [x](#d) [x](gone.md) [x](page.md#e) [x](https://example.com)"
    )
    assert list(broken_links(page)) == ["#d", "gone.md", "page.md#e"]
