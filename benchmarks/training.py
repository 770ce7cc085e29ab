"""From a corpus to training batches, and labels, against datasets and transformers."""

from functools import partial
from itertools import cycle

import datasets
import numpy as np
import torch
import transformers as tf

import seqtok
import seqtok_tools as st

from . import inputs
from .timing import row, same

esm = seqtok.get("esm2")


def _restored(batch):
    """What two collators must agree on, whatever each of them drew."""
    return torch.where(batch["labels"] == -100, batch["input_ids"], batch["labels"])


def _from_a_corpus(scratch):
    seqs = inputs.proteins(100_000)
    (scratch / "in.fasta").write_text("".join(f">p{i}\n{seq}\n" for i, seq in enumerate(seqs)))
    corpus = st.encode_corpus(esm, scratch / "in.fasta", scratch / "corpus")
    table = datasets.load_dataset(str(corpus.path), split="train", cache_dir=scratch / "cache")
    table = table.select_columns("input_ids")
    upstream = tf.AutoTokenizer.from_pretrained("facebook/esm2_t6_8M_UR50D")
    fast = tf.PreTrainedTokenizerFast(
        tokenizer_object=esm.backend_tokenizer, **upstream.special_tokens_map
    )
    order = np.random.default_rng(0).permutation(len(corpus))[: 256 * 300].reshape(-1, 256).tolist()

    def loading(rows, collator):
        batches = cycle(order)
        return lambda: collator(rows.__getitems__(next(batches)))

    flatten = tf.DataCollatorWithFlattening(return_flash_attn_kwargs=True, position_ids_start=2)
    for label, ours, theirs in (
        ("masked", st.MaskingCollator(esm, seed=0), tf.DataCollatorForLanguageModeling(fast)),
        ("packed", st.CausalCollator(esm, packed=True), flatten),
        ("masked and packed", st.MaskingCollator(esm, seed=0, packed=True), flatten),
    ):
        row(
            f"Corpus to 256 rows, {label}",
            loading(corpus, ours),
            {"datasets": loading(table, theirs)},
            agree=lambda a, b: same(_restored(a), _restored(b)),
            seconds=3,
        )


def _labels(name, seqs):
    tok, rng = seqtok.get(name), np.random.default_rng(0)
    numbers = [rng.integers(3, size=len(seq)) for seq in seqs]
    forms = {
        "strings": (["".join("CEH"[i] for i in own) for own in numbers], "CEH"),
        "arrays": (numbers, None),
        "lists": ([own.tolist() for own in numbers], None),
    }
    options = {"padding": True, "return_tensors": "pt", "verbose": False}
    for form, (labels, classes) in forms.items():
        row(
            f"align_labels, {name}, {len(seqs):,} {form}",
            partial(st.align_labels, tok, seqs, labels, classes=classes, **options),
            {"a plain call": partial(tok, seqs, **options)},
            agree=lambda a, b: same(a.input_ids, b.input_ids),
            seconds=0.5,
        )


def training(scratch):
    torch.set_num_threads(1)
    datasets.disable_progress_bars()
    _from_a_corpus(scratch)
    for count in (64, 2000):
        _labels("esm2", inputs.proteins(count))
    _labels("nt-v2", [inputs.dna(1000 + i).upper() for i in range(256)])
