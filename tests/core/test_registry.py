import pickle
import sys

import pytest

import seqtok
from support import python


class Binary:
    @seqtok.hookimpl
    def seqtok_spec(self, name):
        return seqtok.Spec(
            name=name, tokens=["<pad>", "0", "1"], kind="letters", specials={"pad": "<pad>"}
        )


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a one-module distribution."""
    monkeypatch.syspath_prepend(tmp_path)

    def add(distribution, name, code):
        module = distribution.replace("-", "_")
        (tmp_path / f"{module}.py").write_text(code)
        info = tmp_path / f"{module}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[seqtok]\n{name} = {module}\n")
        assert name in seqtok.available()

    yield add
    sys.path.remove(str(tmp_path))
    seqtok.available()


def test_a_lookup_imports_one_plugin_and_nothing_heavy():
    code = """
import sys, seqtok
heavy = ("seqtok_", "numpy", "torch", "transformers", "tokenizers")
for step in (seqtok.available, lambda: seqtok.get("esm2").encode("MKT")):
    step()
    print([name for name in sys.modules if name.startswith(heavy) and "." not in name])
"""
    assert python(code).splitlines() == ["[]", "['seqtok_esm']"]


def test_an_unknown_name_lists_what_is_installed_and_near():
    with pytest.raises(
        seqtok.UnknownTokenizerError, match=r"Installed: .*amplify.*Did you mean 'glm2'"
    ):
        seqtok.get("gLM")


def test_two_distributions_cannot_share_a_name(install):
    install("lab-esm", "esm2", "")
    with pytest.raises(seqtok.PluginError, match="both lab-esm and seqtok-esm"):
        seqtok.get("esm2")


@pytest.mark.parametrize(
    ("distribution", "code", "cause"),
    [
        ("lab-a", "import no_such_module", "No module named 'no_such_module'"),
        ("lab-b", "def seqtok_spec(): ...", "gave no Spec"),
        ("lab-c", "import seqtok\n@seqtok.hookimpl\ndef seqtok_spek(): ...", "seqtok_spek"),
        ("lab-d", "import seqtok\n@seqtok.hookimpl\ndef seqtok_spec(): 1 / 0", "ZeroDivisionError"),
        (
            "lab-e",
            "import seqtok\n@seqtok.hookimpl\ndef seqtok_spec(name):"
            "  return seqtok.Spec(name=name, tokens='AA')",
            "repeated",
        ),
    ],
)
def test_a_broken_plugin_is_named_and_harms_no_other(
    install, esm_upstream, distribution, code, cause
):
    install(distribution, "broken", code)
    with pytest.raises(seqtok.PluginError, match=f"{distribution}.*{cause}"):
        seqtok.get("broken")
    assert seqtok.convert(esm_upstream).encode("M") == [0, 20, 2]


def test_a_registered_plugin_works_and_pickles_by_value():
    seqtok.register(Binary(), name="binary")
    assert "binary" in seqtok.available()
    pickled = pickle.dumps(seqtok.get("binary"))
    seqtok.unregister("binary")
    assert pickle.loads(pickled)(["0 1", "1"], padding=True).input_ids == [[1, 2], [2, 0]]
    with pytest.raises(seqtok.PluginError, match="seqtok-esm"):
        seqtok.register(Binary(), name="esm2")


@pytest.mark.parametrize(
    "options",
    [{"kind": "dna"}, {"invalid": "drop"}, {"model_max_length": "9"}, {"padding_side": "up"}],
)
def test_bad_options_are_errors(options):
    with pytest.raises(seqtok.OptionError, match=next(iter(options))):
        seqtok.get("esm2", **options)


def test_a_plugin_can_vary_another(register):
    class Rare:
        @seqtok.hookimpl
        def seqtok_spec(self, name):
            return seqtok.get("esm2").spec.replace(name=name, aliases={"J": "L", "ψ": "X"})

    tok = seqtok.get(register(Rare()))
    assert tok.encode("Jjψ") == tok(["Jjψ"]).input_ids[0] == [0, 4, 4, 24, 2]


def test_an_override_may_write_to_the_ids_it_is_given(register):
    class InPlace:
        @seqtok.hookimpl
        def seqtok_spec(self, name):
            return seqtok.get("esm2").spec.replace(name=name)

        @seqtok.hookimpl
        def seqtok_encoder(self, encode):
            def m_to_x(texts):
                rows = encode(texts)
                rows.ids[rows.ids == 20] = 24
                return rows

            return m_to_x

    tok = seqtok.get(register(InPlace()))
    assert tok(["MK", "M*"]).input_ids == [[0, 24, 15, 2], [0, 24, 2]]
    assert tok.encode("M") == [0, 24, 2]
