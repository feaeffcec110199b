"""The manual's pages, and the commands and files that they show."""

import re
import shlex

from support import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def commands(page):
    """Those in code blocks, but for the ones with a placeholder in capitals or brackets."""
    for kind, code in CODE_BLOCK.findall(page.read_text()):
        lines = code.replace("\\\n", "").splitlines() if kind == "sh" else []
        for line in filter(re.compile("pocketzero ").match, lines):
            words = shlex.split(line, comments=True)[1:]
            if not any(map(is_placeholder, words)):
                yield words


def is_placeholder(word):
    return word != "STEAL" and re.fullmatch(r"[A-Z]{2,}|\[.*", word)


def files_to_save(page):
    """Each YAML block that follows the words "as `name.yaml`", by that name."""
    return dict(re.findall(r"as `(\S+\.yaml)`.*\n\n```yaml\n([^`]*)```", page.read_text()))
