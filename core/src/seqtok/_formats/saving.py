"""The saved folder: a plain transformers tokenizer whose configuration also holds the `Spec`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from .._batching.vocabulary import input_names
from .._errors import OptionError, SourceError
from .._spec import Spec
from ..compat._pipelines import pipeline_text, prefix_setting
from .samples import backend_difference, sample

if TYPE_CHECKING:
    import tokenizers

    from .._encoding.engine import Engine
    from .source import Source

FORMAT = 2
_MODULE = "tokenization_seqtok"
_FILES = (
    *("tokenizer.json", "tokenizer_config.json", f"{_MODULE}.py"),
    *("special_tokens_map.json", "added_tokens.json", "vocab.txt"),
)


def tokenizer_files(folder: str | os.PathLike[str]) -> list[Path]:
    """The files in a folder that saving a tokenizer there would replace or remove."""
    return [path for name in _FILES if (path := Path(folder, name)).exists()]


def remove_stale(folder: str | os.PathLike[str], written: Iterable[str]) -> None:
    """Remove what is left of an earlier tokenizer, which a later load would apply to this one."""
    names = {Path(path).name for path in written}
    for path in tokenizer_files(folder):
        if path.name not in names:
            path.unlink()


def hf_settings(spec: Spec, backend: tokenizers.Tokenizer) -> dict[str, Any]:
    """The arguments of a ``PreTrainedTokenizerFast`` for ``spec`` and its backend."""
    settings: dict[str, Any] = {f"{role}_token": token for role, token in spec.specials.items()}
    settings |= {"model_max_length": spec.max_length} if spec.max_length else {}
    settings |= prefix_setting(backend)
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


def check_exportable(engine: Engine) -> None:
    """Refuse a tokenizer whose folder would give other ids to someone without seqtok."""
    if engine.encoder.is_backend:
        return
    spec, rng = engine.spec, Random(0)
    if difference := backend_difference(engine, [sample(spec, 40, rng) for _ in range(5)]):
        raise OptionError(
            f"{spec.name} cannot be saved, as a plain load would give other ids: {difference}. "
            "Its plugin should override Encoder.backend."
        )


def save(engine: Engine, folder: str | os.PathLike[str], auto_class: bool) -> tuple[str, ...]:
    check_exportable(engine)
    backend = engine.encoder.backend()
    config = {"tokenizer_class": "PreTrainedTokenizerFast", **hf_settings(engine.spec, backend)}
    files = {"tokenizer.json": pipeline_text(backend)}
    if auto_class:
        config["auto_map"] = {"AutoTokenizer": [None, f"{_MODULE}.SeqtokTokenizer"]}
        files[f"{_MODULE}.py"] = "from seqtok.hf import SeqtokTokenizer  # noqa: F401\n"
    files["tokenizer_config.json"] = json.dumps(config, indent=2) + "\n"
    files |= engine.encoder.extra_files()
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():  # a failure here leaves an earlier save as it was
        Path(folder, f".{name}.part").write_text(text, "utf-8")
    remove_stale(folder, files)
    for name in files:
        Path(folder, f".{name}.part").replace(Path(folder, name))
    return tuple(str(Path(folder, name)) for name in files)
