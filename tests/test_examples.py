"""Runs the scripts in examples/."""

import re
import runpy
import sys

import numpy as np
import pytest
import torch

import seqtok_tools as st
from support import ROOT, esm_ids, fasta, needs_packing, proteins, tiny_model, tokenizer

EXAMPLES = ROOT / "examples"


@pytest.fixture
def example(tmp_path, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    return run


def losses(printed):
    return list(map(float, re.findall(r"epoch \d: .*loss (\S+)", printed)))


def test_the_demo_fits_a_screen(example):
    lines = example("demo.py").splitlines()
    assert (len(lines) <= 24, max(map(len, lines)) <= 100) == (True, True)
    assert sum(line.endswith(str(esm_ids("MKTAY"))) for line in lines) == 2
    assert any("record 2 ('pasted'), position 6: '6'" in line for line in lines)


def test_embed(example, write, esm_model, esm_upstream):
    path = write(fasta(["MKTAY" * 300, "MKV"]))
    assert "2 proteins in 3 windows" in example("embed.py", path, "out.npz")
    alone = esm_model.esm(**esm_upstream("MKV", return_tensors="pt")).last_hidden_state
    found = torch.tensor(np.load("out.npz")["embeddings"][1])
    assert torch.allclose(found, alone[0, 1:-1].mean(0), atol=1e-5)


def test_finetune(example):
    printed = example("finetune.py", EXAMPLES / "hydropathy.csv", "out")
    before, after = map(float, re.search(r"(\S+) -> (\S+)", printed).groups())
    assert after < before


@needs_packing
def test_pretrain(example, write):
    st.encode_corpus(tokenizer("esm2"), write(fasta(proteins(20, longest=600))), "corpus")
    found = losses(example("pretrain.py", "corpus"))
    assert found[-1] < found[0]


def test_generate(example):
    printed = example("generate.py", EXAMPLES / "genome.gb", "corpus")
    assert losses(printed)[-1] < np.log(5)
    assert re.search(r"\nATG[ACGT]+\nTATAAT[ACGT]+\n$", printed)


def test_genes(example):
    glm = tokenizer("glm2")
    model = tiny_model(glm, position_embedding_type="rotary")
    model.save_pretrained("model")
    printed = example("genes.py", EXAMPLES / "genome.gb", "model", "out.npz")
    assert printed == "4 genes: ubiquitin insulin hemoglobin gfp\n"

    (row,) = st.encode_file(glm, EXAMPLES / "genome.gb").tolist()
    gene = glm.encode(next(st.read(EXAMPLES / "proteins.fasta")).sequence)
    start = bytes(row).index(bytes(gene))
    hidden = model.esm(torch.tensor([row])).last_hidden_state[0, start : start + len(gene)]
    assert torch.allclose(
        torch.tensor(np.load("out.npz")["embeddings"][0]), hidden.mean(0), atol=1e-5
    )


def test_scan(example, tmp_path):
    assert example("scan.py", EXAMPLES / "proteins.fasta", "map.png").startswith("1444 variants")
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
