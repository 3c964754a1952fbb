import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "results_format/README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_tutorial_shows_the_plugin_that_ci_installs():
    tutorial = (ROOT / "docs/plugins.md").read_text("utf-8")
    for path in (ROOT / "examples/plugin/mtsc_example").glob("[a-z]*.py"):
        assert path.read_text("utf-8") in tutorial
