"""What a type checker and help() tell a user."""

import inspect
import json
import pydoc
import re
import subprocess
import sys

import pytest

import seqtok
import seqtok_tools as st
from seqtok._batching.options import Options
from support import DATA, EVERY_MODEL, ROOT, run, tokenizer

CALL_OPTIONS = {
    name
    for name, parameter in inspect.signature(Options).parameters.items()
    if parameter.kind is parameter.KEYWORD_ONLY
}
TOOLS = [
    *filter(inspect.isfunction, (getattr(st, name) for name in st.__all__)),
    *(st.MaskingCollator, st.CausalCollator, st.Corpus.split, st.Corpus.chunks),
    *(st.Windows.run, st.Variants.run, seqtok.get, seqtok.convert),
]


def explained(text):
    """The names that have a line of their own, as in ``a, b: What they are``."""
    lines = re.findall(r"(?m)^\W*((?:\w+, )*\w+)(?:=.*?)?: \S", text)
    return {name for names in lines for name in names.split(", ")}


def test_mypy_finds_each_planted_mistake_and_no_other():
    script = DATA / "typed_script.py"
    command = [sys.executable, "-m", "mypy", "--strict", "--allow-untyped-calls", script]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    refused = {int(line) for line in re.findall(r"typed_script.py:(\d+): error", done.stdout)}
    lines = enumerate(script.read_text().splitlines(), 1)
    assert refused == {number for number, line in lines if "# refused" in line}, done.stdout


def test_every_option_of_a_call_has_a_type_and_a_line():
    assert seqtok.CallOptions.__optional_keys__ == CALL_OPTIONS
    for target in (tokenizer("esm2").__call__, tokenizer("esm2"), tokenizer("saprot")):
        assert explained(pydoc.plain(pydoc.render_doc(target))) >= CALL_OPTIONS


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.__qualname__)
def test_every_option_of_a_tool_has_a_line(tool):
    assert explained(tool.__doc__) >= {*inspect.signature(tool).parameters} - {"self", "tok"}


@pytest.mark.parametrize("name", [*EVERY_MODEL, "bpe"])
def test_help_gives_the_models_own_options(name):
    tok = tokenizer(name)
    assert explained(pydoc.plain(pydoc.render_doc(tok))) >= {*tok.spec.options}


def test_show_gives_the_models_own_options():
    assert re.search(r"genetic_code +For genome files", run("show", "glm2").stdout)
    assert [*json.loads(run("show", "calm", "--json").stdout)["option_help"]] == ["trim"]
