"""The manual's examples run, and it names only what exists."""

import re
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

import fstlm
from fstlm import limits
from fstlm.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {
    p.name: re.findall(r"^```python\n(.*?)^```", p.read_text("utf-8"), re.M | re.S) for p in PAGES
}


@pytest.mark.parametrize("page", [name for name, blocks in EXAMPLES.items() if blocks])
def test_python_examples_run_in_order(page, tmp_path, monkeypatch):
    pytest.importorskip("pynini")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in EXAMPLES[page]:
        if "draw(" in block and not shutil.which("dot"):
            pytest.skip("the rest of the page needs Graphviz's dot")
        exec(block, names)
    assert names["fstlm"] is fstlm


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_commands_and_options_exist(page):
    text, commands = page.read_text("utf-8"), get_command(app).commands
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for block in re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S):
        for name, rest in re.findall(r"(?:^|\| |  )fstlm ([a-z-]+)([^|#;\n]*)", block, re.M):
            known = {o for p in commands[name].params for o in (*p.opts, *p.secondary_opts)}
            assert set(re.findall(r" (--?[a-z][a-z-]*)", rest)) <= known, (name, rest)


def test_the_reference_lists_every_name_command_and_limit():
    text = (ROOT / "docs/reference.md").read_text("utf-8")
    for name in [*fstlm.__all__, *get_command(app).commands]:
        assert re.search(rf"`{name}\b", text), name
    for name in filter(str.isupper, vars(limits)):
        assert f"`{name}` | {getattr(limits, name):,} " in text, name
