"""The manual's commands run, its links lead somewhere, and what it says of the program is so."""

import re
from pathlib import Path

import pytest

from roofline_gui.document.book import Book
from roofline_gui.document.result_columns import MAIN
from roofline_gui.document.state import State
from tests.manual import blocks, run_examples

ROOT = Path(__file__).parents[1]
PAGES = {str(path.relative_to(ROOT)): path.read_text("utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}


@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks(PAGES[page], "(?:console|python)")))
def test_its_commands_run(page, cli, qapp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(PAGES[page], cli)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_its_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", PAGES[page]):
        name, _, anchor = target.partition("#")
        path = (ROOT / page).parent / name if name else ROOT / page
        assert path.is_file(), target
        headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], target


def test_the_readme_lists_every_page():
    assert [
        page for page in PAGES if page != "README.md" and f"({Path(page).as_posix()})" not in PAGES["README.md"]
    ] == []


def test_the_model_page_has_each_result_column_as_it_is_declared():
    assert (
        "\n".join(f"| {column.spec.heading} | {column.help} |" for column in MAIN) in PAGES[str(Path("docs/model.md"))]
    )


def test_the_built_in_names_exist():
    listed = set(re.findall(r"`((?:kernel|workload|machine|roof)_\w+)`", PAGES[str(Path("docs/sheets.md"))]))
    assert len(listed) > 20
    assert listed <= Book(State()).built_in_names.keys()
