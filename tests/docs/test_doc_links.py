"""Links lead somewhere, and the README leads to every page."""

import re

import pytest
from pages import PAGES, ROOT, prose


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    parts = (target.partition("#") for target in targets if "://" not in target)
    return [((page.parent / file).resolve() if file else page, anchor) for file, _, anchor in parts]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {target for target, _ in links(ROOT / "README.md")}


def test_the_c_reference_names_every_exported_function_and_no_other():
    headers = "".join(path.read_text() for path in ROOT.glob("include/narrowfp/*.h"))
    named = set(re.findall(r"`(nfp_\w+)`", prose(ROOT / "docs/c-api.md")))
    assert set(re.findall(r"^NFP_API [^(;]*\b(nfp_\w+)\(", headers, re.MULTILINE)) - named == set()
    assert named - set(re.findall(r"\w+", headers)) == set()
