"""The fastest public peers for each workload.

A workload returns ``{peer: callable}``, importing and building its peers untimed. Each callable
goes from the same input to the same values. "hf" is the tokenizers library's fast path.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from functools import partial
from importlib import import_module as load
from itertools import chain, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .inputs import RESIDUES

Array = NDArray[Any]
Peers = dict[str, Callable[[], Any]]
ESM2 = ("<cls>", "<pad>", "<eos>", "<unk>", *RESIDUES, ".", "-", "<null_1>", "<mask>")
GLM2 = (*ESM2[:29], *"atcg", "<+>", "<->", "<mask>", "<sep>")
CLS, PAD, EOS = 0, 1, 2
# Peers that know single letters only get a stand-in letter for each special token.
ESM2_LETTERS, _GLM2_LETTERS = f"<_>?{RESIDUES}.-", f"<_>?{RESIDUES}atcg"


def _hf(tokens: tuple[str, ...], *, pad: bool = False, byte_level: bool = False) -> Any:
    """BPE without merges. The LLM engines need, or are faster with, the byte-level form."""
    tk = load("tokenizers")
    extra = sorted(set(tk.pre_tokenizers.ByteLevel.alphabet()) - set(tokens)) if byte_level else []
    vocab = {token: i for i, token in enumerate([*tokens, *extra])}
    tok = tk.Tokenizer(tk.models.BPE(vocab, [], unk_token="<unk>"))
    tok.add_special_tokens([*tokens[:4], "<mask>"])
    tok.decoder = tk.decoders.Fuse()
    if byte_level:
        tok.pre_tokenizer = tk.pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    if tokens == ESM2:
        ends = [("<cls>", CLS), ("<eos>", EOS)]
        tok.post_processor = tk.processors.TemplateProcessing("<cls> $A <eos>", special_tokens=ends)
    if pad:
        tok.enable_padding(pad_id=PAD, pad_token="<pad>")
    return tok


def _engines() -> tuple[Any, Any]:
    """gigatoken and fastokens on ESM-2. Both cache input, so repeated calls flatter them."""
    spec = _hf(ESM2, byte_level=True).to_str()
    giga, fast = load("gigatoken").Tokenizer, load("fastokens").Tokenizer
    return giga.from_json(spec), fast.from_json_str(spec)


def letter_encoder(peer: str, letters: str) -> Callable[[str], Array]:
    """Text to one id a letter: biotite (uint8, validates) or seqpro (int32, maps to unk)."""
    if peer == "biotite":
        return load("biotite.sequence").LetterAlphabet(letters).encode_multiple
    tokenize, table = load("seqpro").tokenize, {c: i for i, c in enumerate(letters)}
    return lambda text: tokenize(np.frombuffer(text.encode(), "S1"), table, 3)


def _letters(letters: str) -> dict[str, Callable[[str], Array]]:
    return {peer: letter_encoder(peer, letters) for peer in ("biotite", "seqpro")}


def offsets(seqs: list[str]) -> Any:
    return np.r_[0, (np.fromiter(map(len, seqs), np.int64, len(seqs)) + 2).cumsum()]


def _flatteners() -> dict[str, Callable[[list[str]], tuple[Array, Array]]]:
    hf = _hf(ESM2)

    def by_letter(encode: Callable[[str], Array]) -> Callable[[list[str]], tuple[Array, Array]]:
        return lambda seqs: (encode(f"<{'><'.join(seqs)}>"), offsets(seqs))

    def by_hf(seqs: list[str]) -> tuple[Array, Array]:
        rows = (bytes(row.ids) for row in hf.encode_batch_fast(seqs))
        return np.frombuffer(b"".join(rows), np.uint8), offsets(seqs)

    return {name: by_letter(f) for name, f in _letters(ESM2_LETTERS).items()} | {"hf": by_hf}


def one() -> dict[str, Callable[[str], list[int]]]:
    """One protein to a list of ESM-2 ids with cls and eos."""
    hf, (giga, fast), biotite = _hf(ESM2), _engines(), _letters(ESM2_LETTERS)["biotite"]
    return {
        "biotite": lambda seq: biotite(f"<{seq}>").tolist(),
        "gigatoken": lambda seq: [CLS, *giga.encode(seq).tolist(), EOS],
        "fastokens": lambda seq: fast.encode(seq, True).ids,
        "hf": lambda seq: hf.encode(seq).ids,
    }


def padded(seqs: list[str]) -> Peers:
    """Proteins to int64 ``(ids, attention mask)`` with cls and eos, padded to the longest."""
    hf, giga, letters = _hf(ESM2, pad=True), _engines()[0], _letters(ESM2_LETTERS)

    def by_letter(name: str) -> Array:
        width = max(map(len, seqs)) + 2
        return letters[name]("".join([f"<{s}>".ljust(width, "_") for s in seqs])).reshape(-1, width)

    def widen(ids: Array) -> tuple[Array, Array]:
        return ids.astype(np.int64, copy=False), (ids != PAD).astype(np.int64)

    pack = giga.encode_batch_padded
    return {
        "biotite": lambda: widen(by_letter("biotite")),
        "seqpro": lambda: widen(by_letter("seqpro")),
        "gigatoken": lambda: widen(pack(seqs, PAD, prefix=[CLS], suffix=[EOS])[0]),
        "hf": lambda: widen(np.array([row.ids for row in hf.encode_batch_fast(seqs)], np.int64)),
    }


def flat(seqs: list[str]) -> Peers:
    """Proteins to ``(ids, offsets)`` with cls and eos; ids keep the peer's 8 or 32 bits."""
    return {name: partial(f, seqs) for name, f in _flatteners().items()}


def genome(seq: str) -> Peers:
    """Lower-case DNA to an array of gLM2 ids (8 or 32 bits), without a strand marker."""
    hf = _hf(GLM2)
    found: Peers = {name: partial(f, seq) for name, f in _letters(_GLM2_LETTERS).items()}
    return {**found, "hf": lambda: np.array(hf.encode_batch_fast([seq])[0].ids, np.uint8)}


def decode(ids: Array) -> Peers:
    """A padded ESM-2 batch to residue strings, special tokens skipped."""
    hf, alphabet = _hf(ESM2), load("biotite.sequence").LetterAlphabet(ESM2_LETTERS)

    def biotite() -> list[str]:
        keep = (ids > 3) & (ids < 31)
        text = alphabet.decode_multiple(ids[keep], as_bytes=True).tobytes().decode()
        ends = keep.sum(1).cumsum().tolist()
        return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    return {"biotite": biotite, "hf": lambda: hf.decode_batch(ids.tolist(), True)}


def mlm(seqs: list[str]) -> Peers:
    """Proteins to int64 ``(ids, attention mask, labels)``: 15% chosen, 80/10/10, others -100."""
    tf, tensor = load("transformers"), load("torch").from_numpy
    specials = {f"{name}_token": f"<{name}>" for name in ("cls", "pad", "eos", "unk", "mask")}
    tok = tf.PreTrainedTokenizerFast(tokenizer_object=_hf(ESM2), **specials)
    collator = tf.DataCollatorForLanguageModeling(tok)

    def masked(pad: Callable[[], Any]) -> tuple[Array, Array, Array]:
        ids, mask = pad()
        out, labels = collator.torch_mask_tokens(tensor(ids), tensor(ids <= EOS))
        return out.numpy(), mask, labels.numpy()

    return {name: partial(masked, f) for name, f in padded(seqs).items()}


def deck_batch(decks: list[list[str]], names: list[str]) -> Peers:
    """Decks to padded int64 ids: 0 pads, 1 is unknown and ``names[i]`` is ``i + 2``."""
    pa, pc, tk = map(load, ("pyarrow", "pyarrow.compute", "tokenizers"))
    values = pa.array(tokens := ["[PAD]", "[UNK]", *names])
    hf = tk.Tokenizer(tk.models.WordLevel({t: i for i, t in enumerate(tokens)}, "[UNK]"))
    hf.enable_padding()

    def pyarrow() -> Array:
        lengths = np.fromiter(map(len, decks), np.int64, len(decks))
        ids = pc.index_in(pa.array(list(chain.from_iterable(decks)), pa.string()), values)
        out = np.zeros((len(decks), lengths.max()), np.int64)
        out[np.arange(out.shape[1]) < lengths[:, None]] = ids.fill_null(1).to_numpy()
        return out

    encode = partial(hf.encode_batch_fast, is_pretokenized=True)
    return {"pyarrow": pyarrow, "hf": lambda: np.array([r.ids for r in encode(decks)], np.int64)}


def kmers(seq: str, step: int) -> Peers:
    """Lower-case DNA to the ranks, in ATCG order, of the 6-mer at every ``step``-th base."""
    tk, bases = load("tokenizers"), load("biotite.sequence").LetterAlphabet("atcg")
    words = load("biotite.sequence.align").KmerAlphabet(bases, 6)
    vocab = {"".join(word): i for i, word in enumerate(product("atcg", repeat=6))}
    hf = tk.Tokenizer(tk.models.WordLevel(vocab))
    hf.pre_tokenizer = tk.pre_tokenizers.FixedLength(6)
    cut = seq if step == 6 else "".join(seq[i : i + 6] for i in range(len(seq) - 5))
    return {
        "biotite": lambda: np.ascontiguousarray(
            words.create_kmers(bases.encode_multiple(seq))[::step]
        ),
        "hf": lambda: np.array(hf.encode_batch_fast([cut])[0].ids, np.uint16),
    }


def bpe(path: Path, seqs: list[str], parallel: bool) -> Peers:
    """Upper-case DNA to ``(ids, offsets)`` by a tokenizer.json, without special tokens.

    gigatoken takes the model only as byte-level BPE. It caches its input, so renew ``seqs``.
    """
    tk, awkward = load("tokenizers"), load("awkward")
    hf, model = tk.Tokenizer.from_file(str(path)), json.loads(path.read_text("utf-8"))["model"]
    tokens = sorted(model["vocab"], key=model["vocab"].get)
    tokens += sorted(set(tk.pre_tokenizers.ByteLevel.alphabet()) - set(tokens))
    merges = [tuple(m.split() if isinstance(m, str) else m) for m in model["merges"]]
    rewritten = tk.Tokenizer(tk.models.BPE({token: i for i, token in enumerate(tokens)}, merges))
    rewritten.pre_tokenizer = tk.pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    giga = load("gigatoken").Tokenizer.from_json(rewritten.to_str())

    def by_gigatoken() -> tuple[Array, Array]:
        rows = giga.encode_batch(seqs, parallel=parallel)
        return np.asarray(awkward.flatten(rows)), np.asarray(rows.layout.offsets)

    def by_hf() -> tuple[Array, Array]:
        os.environ["TOKENIZERS_PARALLELISM"] = str(parallel).lower()
        rows = [row.ids for row in hf.encode_batch_fast(seqs, add_special_tokens=False)]
        return np.fromiter(chain.from_iterable(rows), np.uint16), np.cumsum([0, *map(len, rows)])

    return {"gigatoken": by_gigatoken, "hf": by_hf}


def fasta(path: str | Path) -> Peers:
    """A FASTA file, plain or ``.gz``, to ESM-2 ``(ids, offsets)`` as in `flat`."""
    pyfastx, oxbow, igzip = map(load, ("pyfastx", "oxbow", "isal.igzip"))
    encode, file = _flatteners(), str(path)
    source = partial(igzip.open, file) if file.endswith(".gz") else file

    def by_pyfastx(peer: str) -> tuple[Array, Array]:
        return encode[peer]([seq for _, seq in pyfastx.Fastx(file)])

    def by_oxbow(peer: str) -> tuple[Array, Array]:
        batches = oxbow.from_fasta(source, None, fields=["sequence"], batch_size=8192).batches()
        return encode[peer]([seq for batch in batches for seq in batch["sequence"].to_pylist()])

    pairs = product({"pyfastx": by_pyfastx, "oxbow": by_oxbow}.items(), ("biotite", "seqpro"))
    found: Peers = {f"{name}+{peer}": partial(read, peer) for (name, read), peer in pairs}
    return {**found, "hf": partial(by_pyfastx, "hf")}


def table(path: Path) -> Peers:
    """A CSV or Parquet file's column ``sequence`` to ESM-2 ``(ids, offsets)`` as in `flat`."""
    csv, parquet, encode = load("pyarrow.csv"), load("pyarrow.parquet"), _flatteners()

    def by_arrow(peer: str) -> tuple[Array, Array]:
        if path.suffix == ".csv":
            only = csv.ConvertOptions(include_columns=["sequence"])
            column = csv.read_csv(path, convert_options=only)["sequence"]
        else:
            column = parquet.read_table(path, columns=["sequence"])["sequence"]
        return encode[peer](column.to_pylist())

    return {f"pyarrow+{peer}": partial(by_arrow, peer) for peer in ("biotite", "seqpro")}
