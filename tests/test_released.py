"""What a release stored opens, whole, with the results that it had."""

import json
import tarfile

import pytest

import seqtok
import seqtok_tools as st
from support import DATA, forms, needs_bridge, tokenizer

with tarfile.open(DATA / "stored-v1.tar.xz") as archive:
    EXPECTED = json.load(archive.extractfile("stored-v1/expected.json"))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(DATA / "stored-v1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "stored-v1"


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("tokenizers/")])
def test_a_saved_tokenizer(stored, name, tmp_path):
    inputs, ids = EXPECTED[name]["inputs"], EXPECTED[name]["input_ids"]
    tok = seqtok.convert(stored / name)
    tok.save_pretrained(tmp_path)
    for form in (*forms(tok), seqtok.get(tok.name, source=stored / name)):
        assert form(inputs)["input_ids"] == ids
    assert seqtok.convert(tmp_path).spec == tok.spec


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("corpora/")])
def test_a_corpus(stored, name):
    corpus, wanted = st.Corpus(stored / name), EXPECTED[name]
    rows = [record["input_ids"].tolist() for record in corpus]
    assert ([record["id"] for record in corpus], rows) == (wanted["ids"], wanted["input_ids"])
    assert len(list(corpus.skipped())) == wanted["skipped"]
    assert corpus.tokenizer.batch_decode(rows, skip_special_tokens=True) == wanted["decoded"]


@pytest.mark.parametrize("name", ["caduceus", "saprot", "esmc", "dnabert-6", "glm2"])
def test_a_stored_tokenizer_gains_its_models_conventions(stored, name):
    assert seqtok.convert(stored / "tokenizers" / name).spec == tokenizer(name).spec


@needs_bridge
def test_a_folder_that_imports_the_bridge(stored):
    from seqtok.hf import SeqtokTokenizer

    folder = stored / "tokenizers/glm2-auto-class"
    assert (
        "from seqtok.hf import SeqtokTokenizer" in (folder / "tokenization_seqtok.py").read_text()
    )
    assert SeqtokTokenizer.from_pretrained(folder).encode("AC") == [33, 29, 31]
