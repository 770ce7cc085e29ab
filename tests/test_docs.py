"""Runs the examples in the manual. test_packaging.py runs the `sh` blocks."""

import doctest
import importlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import seqtok
from support import ROOT, SEQTOK, needs_bridge, recipes

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


def marked(page):
    uses_bridge = any("to_hf" in block for block in blocks(page, "pycon"))
    return pytest.param(page, marks=[needs_bridge] * uses_bridge)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(SEQTOK).parent}{os.pathsep}{os.environ['PATH']}")
    return tmp_path


@pytest.fixture
def recipe_names(register, tmp_path, monkeypatch):
    """Registers each recipe's module. test_packaging.py installs them."""
    monkeypatch.syspath_prepend(tmp_path)
    for name, _, code in recipes():
        module = "recipe_" + name.replace("-", "_")
        (tmp_path / f"{module}.py").write_text(code)
        importlib.invalidate_caches()
        register(importlib.import_module(module), name)
    return [name for name, _, _ in recipes()]


def test_each_recipe_is_short_and_conforms(recipe_names):
    assert len(recipe_names) == 5
    assert max(code.count("\n") for _, _, code in recipes()) <= 30
    for name in recipe_names:
        seqtok.testing.check_plugin(name)
    seqtok.testing.check_plugin("esm2", plugins=["resolve-j"], j="I")


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    "page",
    [marked(page) for page in PAGES if blocks(page, "(?:pycon|console)")],
    ids=lambda page: page.name,
)
def test_examples_give_what_they_show(page, request):
    if page.name == "plugin-recipes.md":
        request.getfixturevalue("recipe_names")
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
            done = subprocess.run(command, shell=True, capture_output=True, text=True, check=True)
            assert doctest.OutputChecker().check_output(shown, done.stdout, doctest.ELLIPSIS), (
                done.stdout
            )
    test = doctest.DocTestParser().get_doctest(
        "".join(blocks(page, "pycon")), {}, page.name, None, 0
    )
    assert doctest.DocTestRunner().run(test).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_tokenizer_and_spec_field_is_documented():
    for page, names in (
        ("tokenizers", seqtok.available()),
        ("plugin-reference", seqtok.get("esm2").spec.to_dict()),
    ):
        text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
        assert [name for name in names if f"`{name}`" not in text] == []
