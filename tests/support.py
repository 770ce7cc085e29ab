"""What several test modules share."""

import io
import json
import random
import re
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from unittest import mock

import pytest
from Bio import bgzf
from packaging.version import Version
from xopen import xopen

import seqtok
import seqtok_text

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
ESM2 = "facebook/esm2_t6_8M_UR50D"
BERT = "google-bert/bert-base-uncased"
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
CARDS = (DATA / "cards.txt").read_text("utf-8").splitlines()
UPSTREAM = json.loads((DATA / "upstream.json").read_text("utf-8"))
SEQUENCE_MODELS = sorted(UPSTREAM)
EVERY_MODEL = [*SEQUENCE_MODELS, "magicbert", "text"]
SOURCES = {"magicbert": {"source": CARDS}, "text": {"source": BERT}}
SEQTOK = str(Path(sys.executable).with_name("seqtok"))


def needs(package, oldest, why):
    """A mark that skips a test where a package is older than this."""
    is_older = Version(version(package)) < Version(oldest)
    return pytest.mark.skipif(is_older, reason=f"needs {package} {oldest}: {why}")


needs_bridge = needs("transformers", "4.48", "to_hf()")
needs_packing = needs("transformers", "5", "models and a collator for packed batches")
BRIDGED = [False, pytest.param(True, marks=needs_bridge)]


def forms(tok):
    """A tokenizer and, where transformers is new enough, its to_hf()."""
    (is_skipped,) = needs_bridge.args
    return [tok] if is_skipped else [tok, tok.to_hf()]


@cache
def tokenizer(name):
    """An installed tokenizer or, for "bpe", a vocabulary of DNA subwords."""
    if name == "bpe":
        dna = "".join(random.Random(0).choices("ACGT" * 9 + "N", k=20_000))
        return seqtok_text.train([dna], vocab_size=150)
    return seqtok.get(name, **SOURCES.get(name, {}))


def esm_ids(text):
    """ESM-2's ids for clean text, by its published order of letters."""
    return [0, *(4 + "LAGVSERTIDPKQNFYMHWCXBUZO.-".index(letter) for letter in text), 2]


def tiny_model(tok, causal=False, **config):
    """A random transformer for a tokenizer's vocabulary."""
    import torch
    import transformers as tf

    torch.manual_seed(0)
    config |= {"hidden_size": 16, "intermediate_size": 16, "initializer_range": 0.3}
    config |= {"num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": len(tok)}
    if causal:
        return tf.LlamaForCausalLM(tf.LlamaConfig(use_cache=False, **config)).eval()
    return tf.EsmForMaskedLM(tf.EsmConfig(pad_token_id=tok.pad_token_id, **config)).eval()


def proteins(count, seed=0, longest=400):
    rng = random.Random(seed)
    return [
        "MF" + "".join(rng.choices(AMINO_ACIDS, k=rng.randrange(longest))) for _ in range(count)
    ]


def valid_input(name, size, rng):
    """Clean input, in the form that upstream takes too wherever it takes raw sequences."""
    kind = tokenizer(name).spec.kind
    if name == "magicbert":
        return rng.choices(CARDS, k=size)
    if name == "text":
        return " ".join(rng.choices(["the", "unaffable", "Protein", "folds!"], k=size))
    if name == "glm2":
        parts = [
            rng.choice(["<+>", "<->"])
            + "".join(rng.choices(rng.choice([AMINO_ACIDS, "acgt"]), k=rng.randint(1, 9)))
            for _ in range(size // 5 + 1)
        ]
        return "".join(parts)
    if name == "ablang2":
        return "|" + "".join(rng.choices(AMINO_ACIDS, k=size))
    if name == "saprot":
        return "".join(rng.choice(AMINO_ACIDS) + rng.choice("pynw#") for _ in range(size))
    sizes = {"calm": 3 * size, "generator": 6 * size, "dnabert-6": size + 6}
    size = sizes.get(name, size * (5 if "nt-" in name else 1))
    letters = AMINO_ACIDS if kind == "protein" else "ACGU" if kind == "rna" else "ACGT" * 5 + "N"
    return "".join(rng.choices(letters, k=size))


def fasta(seqs, width=60):
    wrapped = ("".join(s[i : i + width] + "\n" for i in range(0, len(s), width)) for s in seqs)
    return "".join(f">p{i} protein {i}\n{lines}" for i, lines in enumerate(wrapped))


def python(code, **options):
    """What some code prints in a new process."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def run(*arguments, **options):
    """Runs the seqtok command."""
    return subprocess.run([SEQTOK, *map(str, arguments)], capture_output=True, text=True, **options)


def bgzip(data):
    out = io.BytesIO()
    writer = bgzf.BgzfWriter(fileobj=out)
    writer.write(data)
    writer.flush()
    return out.getvalue() + bytes.fromhex(
        "1f8b08040000000000ff0600424302001b0003000000000000000000"
    )


def zstd(data):
    out = io.BytesIO()
    with xopen(out, "wb", format="zst", threads=0) as file:
        file.write(data)
    return out.getvalue()


def recipes():
    """The name, the entry point's group and the code of each recipe in the manual."""
    page = (ROOT / "docs/plugin-recipes.md").read_text("utf-8")
    return re.findall(
        r"(?s)Entry\s+point:\s+`([\w-]+)`\s+in\s+`([\w.]+)`.*?```python\n(.*?)```", page
    )


def blocks_of(size):
    return mock.patch("seqtok_tools._files.block.BLOCK_BYTES", size)
