"""check_plugin must catch each of these planted faults."""

import pytest

import seqtok
from seqtok import Ragged


class Plugin:
    def __init__(self, encoder=None, preprocessor=None):
        self.encoder, self.preprocessor = encoder, preprocessor

    @seqtok.hookimpl
    def seqtok_spec(self, name):
        return seqtok.get("esm2").spec.replace(name=name)

    @seqtok.hookimpl
    def seqtok_preprocessor(self):
        return self.preprocessor

    @seqtok.hookimpl
    def seqtok_encoder(self, spec):
        return self.encoder and self.encoder(spec)


class Edited(seqtok.Encoder):
    def __call__(self, batch):
        return Ragged.from_rows(self.edit(seqtok.Table(self.spec)(batch).tolist()))

    def edit(self, rows):
        return rows


class LosesTheLast(Edited):
    def edit(self, rows):
        return [row[:-1] for row in rows]


class FusesUnknowns(Edited):
    def edit(self, rows):
        return [[i for at, i in enumerate(row) if row[at : at + 2] != [3, 3]] for row in rows]


class Reorders(Edited):
    def edit(self, rows):
        return sorted(rows, key=len)


class DecodesBackwards(Edited):
    def decode(self, rows, skip_special_tokens):
        return [text[::-1] for text in super().decode(rows, skip_special_tokens)]


class WrongBackend(Edited):
    def backend(self):
        return seqtok.get("esm1").backend_tokenizer


def drop_digits(texts):
    return [text.replace("0", "") for text in texts]


@pytest.mark.parametrize(
    ("plugin", "rule"),
    [
        (Plugin(LosesTheLast), "one position per residue"),
        (Plugin(FusesUnknowns), "dropped or fused"),
        (Plugin(preprocessor=drop_digits), "dropped or fused"),
        (Plugin(Reorders), "a batch equals its items"),
        (Plugin(DecodesBackwards), "decoding"),
        (Plugin(preprocessor=lambda texts: texts), "pickled"),
        (Plugin(WrongBackend), "backend_tokenizer"),
    ],
)
def test_a_planted_fault_is_caught(register, plugin, rule):
    with pytest.raises(AssertionError, match=rule):
        seqtok.testing.check_plugin(register(plugin))


def test_the_same_plugin_passes_without_one(register):
    assert seqtok.testing.check_plugin(register(Plugin(Edited))) is None


def test_a_folder_that_would_load_wrongly_is_not_saved(register, tmp_path):
    with pytest.raises(seqtok.OptionError, match="other ids"):
        seqtok.get(register(Plugin(WrongBackend))).save_pretrained(tmp_path / "out")
    assert not (tmp_path / "out").exists()


class Elements:
    @seqtok.hookimpl
    def seqtok_spec(self, name):
        return seqtok.Spec(name=name, kind="letters", tokens=[*"CNO", "Cl"])


def test_an_alphabet_with_a_two_letter_token(register):
    tok = seqtok.get(register(Elements()))
    assert tok.encode("CClO") == tok.backend_tokenizer.encode("CClO").ids == [0, 3, 2]
    assert seqtok.testing.check_plugin("mine") is None
