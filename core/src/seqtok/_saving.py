"""The saved folder: a plain transformers tokenizer whose configuration also holds the `Spec`."""

from __future__ import annotations

import json
import os
from hashlib import sha256
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from ._errors import OptionError, SourceError
from ._samples import backend_difference, sample
from ._spec import Spec
from ._tokenizer import Tokenizer
from ._vocabulary import input_names

if TYPE_CHECKING:
    from ._source import Source

FORMAT = 1
_MODULE = "tokenization_seqtok"


def hf_settings(spec: Spec) -> dict[str, Any]:
    """The arguments of a ``PreTrainedTokenizerFast`` for ``spec``."""
    settings: dict[str, Any] = {f"{role}_token": token for role, token in spec.specials.items()}
    settings |= {"model_max_length": spec.max_length} if spec.max_length else {}
    return settings | {
        "padding_side": spec.padding_side,
        "truncation_side": "left" if spec.truncation_side == "left" else "right",
        "model_input_names": input_names(spec),
        "clean_up_tokenization_spaces": False,
        "seqtok": record(spec),
    }


def record(spec: Spec) -> dict[str, Any]:
    """What a configuration keeps of a spec. The vocabulary is left to ``tokenizer.json``."""
    fields = spec.to_dict()
    del fields["tokens"], fields["pipeline"]
    kept = {"format": FORMAT, "size": len(spec.tokens), "digest": _digest(spec.tokens)}
    return json.loads(json.dumps(kept | {"pipeline": bool(spec.pipeline), "spec": fields}))  # type: ignore[no-any-return]


def _digest(tokens: Any) -> str:
    return sha256(json.dumps(tokens).encode()).hexdigest()


def saved_spec(source: Source) -> Spec | None:
    """The spec that a source was saved from, with what has been changed in transformers since."""
    saved = source.config.get("seqtok")
    if not saved or not source.backend:
        return None
    try:
        if saved["format"] > FORMAT:
            raise SourceError(f"It has format {saved['format']}. Upgrade seqtok-core to read it")
        tokens = source.tokens[: saved["size"]]
        if _digest(tokens) != saved["digest"]:
            return None
        pipeline = source.backend.to_str() if saved["pipeline"] else None
        spec = Spec(tokens=tokens, pipeline=pipeline, **saved["spec"])
        changed = source.extend(spec)
        if changed is None:
            return None
        single, pair = source.templates
        changed = changed.replace(
            specials={**spec.specials, **source.specials},
            template=single,
            pair_template=spec.pair_template and pair,
        )
        if spec.truncation_side == "random" and changed.truncation_side == "right":
            changed = changed.replace(truncation_side="random")  # transformers cannot write it
        same = [s.single.parts + (s.pair.parts if s.pair else ()) for s in (spec, changed)]
        if same[0] == same[1]:
            changed = changed.replace(template=spec.template, pair_template=spec.pair_template)
    except (KeyError, TypeError, ValueError) as error:
        raise SourceError(f"Cannot use the seqtok settings in {source.label}: {error}.") from error
    return changed


def check_exportable(tok: Tokenizer) -> None:
    """Refuse a tokenizer whose folder would give other ids to someone without seqtok."""
    if tok.spec.pipeline:
        return
    rng = Random(0)
    if difference := backend_difference(tok, [sample(tok.spec, 40, rng) for _ in range(5)]):
        raise OptionError(
            f"{tok.name} cannot be saved, as a plain load would give other ids: {difference}. "
            "Its plugin should override Encoder.backend."
        )


def save(tok: Tokenizer, folder: str | os.PathLike[str], auto_class: bool) -> tuple[str, ...]:
    check_exportable(tok)
    config = {"tokenizer_class": "PreTrainedTokenizerFast", **hf_settings(tok.spec)}
    files = {"tokenizer.json": tok.backend_tokenizer.to_str(pretty=True)}
    if auto_class:
        config["auto_map"] = {"AutoTokenizer": [None, f"{_MODULE}.SeqtokTokenizer"]}
        files[f"{_MODULE}.py"] = "from seqtok.hf import SeqtokTokenizer  # noqa: F401\n"
    files["tokenizer_config.json"] = json.dumps(config, indent=2) + "\n"
    files |= tok.encoder.extra_files()
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():  # a failure here leaves an earlier save as it was
        Path(folder, f".{name}.part").write_text(text, "utf-8")
    for name in files:
        Path(folder, f".{name}.part").replace(Path(folder, name))
    return tuple(str(Path(folder, name)) for name in files)
