"""``exchange.py write|read FOLDER``: one environment stores things, and another opens them."""

import json
import random
import sys
from contextlib import suppress
from pathlib import Path

from transformers import AutoTokenizer

import seqtok
import seqtok_text
import seqtok_tools as st

DNA = ["".join(random.Random(seed).choices("ACGT", k=240)) for seed in range(20)]
PROSE = ["the cat sat on a mat", " Proteins  fold, or do not."]


def cases():
    for name in ("esm2", "glm2", "nt-v2", "dnabert-6"):
        yield name, seqtok.get(name), DNA
    for recipe in seqtok_text.RECIPES:
        yield f"dna-{recipe}", seqtok_text.train(DNA, recipe, 60), DNA
        yield f"prose-{recipe}", seqtok_text.train(PROSE * 5, recipe, 300), PROSE


def write(root):
    for name, tok, texts in cases():
        tok.save_pretrained(root / name / "plain")
        with suppress(seqtok.MissingExtraError):
            tok.to_hf().save_pretrained(root / name / "bridged")
        source = root / name / ("texts.fasta" if texts is DNA else "texts.txt")
        source.write_text("".join(f">a\n{t}\n" if texts is DNA else f"{t}\n" for t in texts))
        st.encode_corpus(tok, source, root / name / "corpus", any_kind=True)
        (root / name / "ids.json").write_text(json.dumps([texts, tok(texts).input_ids]))


def read(root):
    for folder in sorted(root.iterdir()):
        texts, ids = json.loads((folder / "ids.json").read_text())
        corpus = st.Corpus(folder / "corpus")
        assert len(corpus) == len(texts), folder
        assert corpus[0]["input_ids"].tolist() == ids[0], folder
        assert corpus.tokenizer(texts).input_ids == ids, folder
        for saved in filter(Path.exists, (folder / "plain", folder / "bridged")):
            assert seqtok.convert(saved)(texts).input_ids == ids, saved
            if folder.name not in ("glm2", "dnabert-6"):  # a plain load takes their text prepared
                assert AutoTokenizer.from_pretrained(saved)(texts).input_ids == ids, saved


{"write": write, "read": read}[sys.argv[1]](Path(sys.argv[2]))
