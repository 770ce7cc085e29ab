"""Every sequence tokenizer, against the plain pipeline that its upstream would run."""

from functools import partial

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast

import seqtok

from . import inputs
from .timing import row, same

_ALIASES = {"esm", "esm1b", "esm1v"}
_OPTIONS = {"ablang2": {"chain": "heavy"}}
_NEED_A_SOURCE = {"magicbert", "text", "dnabert-2", "gena-lm", "protgpt2", "molformer"}


def _is_spaced(spec):
    """Upstream takes tokens of several characters with spaces between them."""
    typed = (token for token in spec.tokens if token not in spec.structural)
    return not spec.spare and any(len(token) > 1 for token in typed)


def plain(tok):
    """A vocabulary and a template, with none of the normalizers that our own backend adds."""
    spec = tok.spec
    if _is_spaced(spec):
        backend = Tokenizer(models.WordLevel(dict(spec.vocab), spec.specials["unk"]))
        backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    else:
        backend = Tokenizer(models.BPE(dict(spec.vocab), []))
        backend.decoder = decoders.Fuse()
    backend.add_special_tokens([*spec.specials.values(), *spec.markers])
    used = [(token, spec.vocab[token]) for token in spec.structural]
    backend.post_processor = processors.TemplateProcessing(spec.template, spec.pair_template, used)
    specials = {"pad": "<pad>", **spec.specials}  # as upstream, for a model that we pad otherwise
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        padding_side=tok.padding_side,
        model_input_names=tok.model_input_names,
        **{f"{role}_token": token for role, token in specials.items()},
    )


def _sequences(spec, count):
    if spec.kind in ("dna", "rna"):
        return inputs.reads(count)
    seqs = inputs.proteins(count)
    return [(seq * 5)[:150] for seq in seqs] if spec.aligned else seqs


def _messy(spec, seq):
    """Wrapped and, where case means nothing, in lower case."""
    return f"{seq[:20]}\n{seq[20:]}\n".lower() if spec.fold_case else f"{seq[:20]}\n{seq[20:]}\n"


def _calls(tok, seqs):
    """Each is called alike on our tokenizer and on theirs."""
    tensors = {"padding": True, "return_tensors": "np"}
    ids = tok(seqs[:64], **tensors)["input_ids"]
    one, short = tok.encode(seqs[0]), {"truncation": True, "max_length": 16}
    return {
        "one": lambda t, texts: t.encode(texts[0]),
        "one, no specials": lambda t, texts: t.encode(texts[0], add_special_tokens=False),
        "one, tensor": lambda t, texts: t(texts[0], return_tensors="np"),
        "one, truncated": lambda t, texts: t(texts[0], **short),
        "one, offsets": lambda t, texts: t(texts[0], return_offsets_mapping=True),
        "one, tokens": lambda t, texts: t.tokenize(texts[0]),
        "one, decode": lambda t, _: t.decode(one, skip_special_tokens=True),
        "padded 64": lambda t, texts: t(texts[:64], **tensors),
        "offsets 64": lambda t, texts: t(texts[:64], return_offsets_mapping=True),
        "decode 64": lambda t, _: t.batch_decode(ids, skip_special_tokens=True),
    }


def plugins(_):
    for name in sorted(set(seqtok.available()) - _ALIASES - _NEED_A_SOURCE):
        tok = seqtok.get(name, model_max_length=None, **_OPTIONS.get(name, {}))
        hf, seqs = plain(tok), _sequences(tok.spec, 100_000)
        messy = [_messy(tok.spec, seq) for seq in seqs]
        theirs = [" "[: _is_spaced(tok.spec)].join(tok.tokenize(seq)) for seq in seqs[:64]]
        if not same(tok(seqs[:64]).input_ids, hf(theirs)["input_ids"]):
            raise SystemExit(f"{name}: tokenizers and seqtok disagree")
        quick = partial(row, agree=None, seconds=0.05)
        for label, call in _calls(tok, seqs).items():
            quick(f"{name}, {label}", partial(call, tok, seqs), {"hf": partial(call, hf, theirs)})
            if label in ("one", "padded 64"):
                rivals = {"clean": partial(call, tok, seqs), "hf": partial(call, hf, theirs)}
                quick(f"{name}, {label}, messy", partial(call, tok, messy), rivals)
        flat = partial(tok.encode_flat, seqs)
        quick(f"{name}, flat 100,000", flat, {})
        quick(f"{name}, flat 100,000, messy", partial(tok.encode_flat, messy), {"clean": flat})
