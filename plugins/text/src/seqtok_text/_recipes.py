"""The pipelines that can be trained, or put around a bare ``vocab.txt``."""

from __future__ import annotations

import string
from typing import Any

from tokenizers import (
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

import seqtok

SPECIALS = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"]
_LONGEST_SUBWORD = 64  # or runs of N would become tokens of a thousand letters
_LONGEST_WORD = 100  # WordPiece gives one [UNK] for a longer word


def untrained(recipe: str, alphabet: str, vocab_size: int) -> tuple[Tokenizer, Any]:
    """A recipe's pipeline and trainer, for text or, given their alphabet, for sequences."""
    settings: dict[str, Any] = {
        "vocab_size": vocab_size,
        "special_tokens": SPECIALS,
        "show_progress": False,
    }
    if alphabet:
        return _for_sequences(recipe, settings | {"initial_alphabet": list(alphabet)})
    if recipe == "bert":
        return _bert(models.WordPiece(unk_token="[UNK]")), trainers.WordPieceTrainer(**settings)
    backend = Tokenizer(models.BPE(unk_token="[UNK]") if recipe == "bpe" else models.Unigram())
    if recipe == "bpe":
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        backend.decoder = decoders.ByteLevel()
        settings["initial_alphabet"] = pre_tokenizers.ByteLevel.alphabet()
    else:
        backend.normalizer = normalizers.NFKC()
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    if recipe == "bpe":
        return backend, trainers.BpeTrainer(**settings)
    return backend, trainers.UnigramTrainer(unk_token="[UNK]", **settings)


def _for_sequences(recipe: str, settings: dict[str, Any]) -> tuple[Tokenizer, Any]:
    """Sequences have no words. The normalizer serves those who load the result without seqtok."""
    trainer: Any
    if recipe == "bert":
        backend = Tokenizer(models.WordPiece(unk_token="[UNK]"))
        backend.pre_tokenizer = pre_tokenizers.Split(Regex(f".{{1,{_LONGEST_WORD}}}"), "isolated")
        trainer = trainers.WordPieceTrainer(**settings)
    elif recipe == "bpe":
        backend = Tokenizer(models.BPE(unk_token="[UNK]"))
        trainer = trainers.BpeTrainer(max_token_length=_LONGEST_SUBWORD, **settings)
    else:
        backend = Tokenizer(models.Unigram())
        trainer = trainers.UnigramTrainer(unk_token="[UNK]", **settings)
    upper = (normalizers.Replace(letter, letter.upper()) for letter in string.ascii_lowercase)
    backend.normalizer = normalizers.Sequence([normalizers.Replace(Regex(r"\s+"), ""), *upper])
    backend.decoder = decoders.Sequence([decoders.Replace("##", ""), decoders.Fuse()])
    return backend, trainer


def _bert(model: Any) -> Tokenizer:
    backend = Tokenizer(model)
    steps = [normalizers.NFD(), normalizers.Lowercase(), normalizers.StripAccents()]
    backend.normalizer = normalizers.Sequence(steps)
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    backend.decoder = decoders.WordPiece()
    return backend


def add_template(backend: Tokenizer) -> Tokenizer:
    backend.add_special_tokens(
        [token for token in SPECIALS if backend.token_to_id(token) is not None]
    )
    backend.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]",
        "[CLS] $A [SEP] $B:1 [SEP]:1",
        [(token, backend.token_to_id(token)) for token in ("[CLS]", "[SEP]")],
    )
    return backend


def from_vocabulary(source: seqtok.Source) -> Tokenizer | None:
    """The pipeline of a WordPiece ``vocab.txt``: ours if we trained it, and BERT's otherwise."""
    tokens = source.tokens
    is_wordpiece = any(token.startswith("##") for token in tokens)
    is_wordpiece |= "Bert" in str(source.config.get("tokenizer_class"))
    if source.object is not None or not is_wordpiece or not set(SPECIALS[:3]) <= set(tokens):
        return None
    backend = _bert(models.WordPiece({t: i for i, t in enumerate(tokens)}, unk_token="[UNK]"))
    if list(tokens[:5]) != SPECIALS:
        cased = any(token[0] in string.ascii_uppercase for token in tokens if token)
        backend.normalizer = normalizers.BertNormalizer(
            handle_chinese_chars=source.config.get("tokenize_chinese_chars", True),
            strip_accents=source.config.get("strip_accents"),
            lowercase=source.config.get("do_lower_case", not cased),
        )
        backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return add_template(backend)
