"""The manual's links, commands and tables, against the product."""

import re
from dataclasses import fields

import pytest
from manual import CODE_BLOCK, PAGES, commands

from pocketzero.conf.compose import SETTINGS, key_of, require_setting
from pocketzero.pipeline.cli import RUN_COMMANDS
from pocketzero.pipeline.cli.grammar import make_parser
from pocketzero.pipeline.reporting.summary import Summary
from pocketzero.storage import records, shards
from pocketzero.storage.books import BookSearch
from pocketzero.storage.nets import Training
from pocketzero.storage.run import RunState
from support import ROOT


def prose(page):
    return CODE_BLOCK.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", prose(ROOT / "README.md"), re.MULTILINE)
    assert sorted(listed) == sorted(page.name for page in ROOT.glob("docs/*.md"))


def test_every_command_has_options_and_settings_that_exist():
    found = [words for page in PAGES for words in commands(page)]
    assert len(found) > 40
    for words in found:
        arguments, rest = make_parser().parse_known_args(words)
        assert not [word for word in rest if word.startswith("-")], words
        if arguments.command not in RUN_COMMANDS:
            assert not rest, words
            continue
        for key in map(key_of, [*arguments.overrides, *rest]):
            if not key.startswith(("hydra", "experiment")):
                require_setting(key)


def test_every_setting_has_a_meaning():
    manual = (ROOT / "docs" / "training.md").read_text()
    assert [key for key in SETTINGS if f"`{key}`" not in manual] == []


def names_in(page):
    return set(re.findall(r"`(\w+)`", prose(ROOT / "docs" / page)))


def test_every_stored_key_has_a_meaning():
    keys = {
        field.name
        for kind in (RunState, Summary, records.MatchRecord, Training)
        for field in fields(kind)
    }
    assert {*keys, *shards.SCHEMA.names, *BookSearch._fields} - names_in("formats.md") == set()


@pytest.mark.parametrize(
    "kind", ["UnitHealth", "LearningRecord", "ReferenceRecord", "GateRecord", "TimingRecord"]
)
def test_every_metric_has_a_meaning(kind):
    metrics = {re.sub("_(low|high)$", "", field.name) for field in fields(getattr(records, kind))}
    assert metrics - {"health", "reference"} - names_in("reports.md") == set()
