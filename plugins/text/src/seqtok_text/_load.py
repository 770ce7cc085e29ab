"""Makes the `Spec` of a pipeline, with any of its steps replaced."""

from __future__ import annotations

import json
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import seqtok

_KEEP = "keep"
_STEPS = ("normalizer", "pre_tokenizer")
_TEMPLATES = {"single": "template", "pair": "pair_template"}
_CLASSES_THAT_KEEP_THE_FILE = ("PreTrainedTokenizerFast", "TokenizersBackend")
_BYTE_LEVEL = {"add_prefix_space": "add_prefix_space"}
# For each type of step: its settings, and their names in tokenizer_config.json.
_CONFIGURED = {
    "BertNormalizer": {
        "lowercase": "do_lower_case",
        "strip_accents": "strip_accents",
        "handle_chinese_chars": "tokenize_chinese_chars",
    },
    "ByteLevel": _BYTE_LEVEL,
    "RobertaProcessing": _BYTE_LEVEL | {"trim_offsets": "trim_offsets"},
}


def spec_from(source: seqtok.Source, options: Mapping[str, Any]) -> seqtok.Spec | None:
    from seqtok.compat import load_pipeline

    from ._recipes import from_vocabulary

    if source.backend is None:
        backend = from_vocabulary(source)
        if backend is None:
            return None
        config, source = source.config, seqtok.Source(backend)
        source.config = config
    chosen = {key: _as_json(key, options.get(key, _KEEP)) for key in (*_STEPS, *_TEMPLATES)}
    changed = {key: value for key, value in chosen.items() if value != _KEEP}
    pipeline = _as_configured(source) | {key: changed[key] for key in _STEPS if key in changed}
    try:
        text = load_pipeline(json.dumps(pipeline)).to_str()
    except Exception as error:  # tokenizers raises nothing narrower
        raise seqtok.OptionError(f"The pipeline cannot take these steps: {error}") from error
    templates = {field: changed[key] for key, field in _TEMPLATES.items() if key in changed}
    spec = source.describe(name="text", kind="text", pipeline=text, options=chosen, **templates)
    spec = spec.replace(type_ids=_takes_type_ids(spec, source.config, "pair" in changed))
    return spec.replace(pipeline=seqtok.Encoder(spec).backend().to_str())


def _as_configured(source: seqtok.Source) -> dict[str, Any]:
    """The source's pipeline, with the settings that transformers takes from its configuration."""
    pipeline, config = deepcopy(source.pipeline), source.config
    if config.get("tokenizer_class") in _CLASSES_THAT_KEEP_THE_FILE:
        return pipeline
    for stage in ("normalizer", "pre_tokenizer", "post_processor"):
        for step in _steps(pipeline.get(stage)):
            for setting, key in _CONFIGURED.get(step["type"], {}).items():
                if config.get(key) is not None:
                    step[setting] = config[key]
            if step["type"] == "Metaspace" and config.get("add_prefix_space") is False:
                step["prepend_scheme"] = "never"
    return pipeline


def _steps(stage: dict[str, Any] | None) -> list[dict[str, Any]]:
    if stage is None or stage["type"] != "Sequence":
        return [stage] if stage else []
    (parts,) = (value for value in stage.values() if isinstance(value, list))
    return [step for part in parts for step in _steps(part)]


def _as_json(key: str, value: Any) -> Any:
    if key in _TEMPLATES:
        return " ".join(value) if isinstance(value, (list, tuple)) else value
    if value is None or value == _KEEP or isinstance(value, dict):
        return value
    try:
        return json.loads(value.__getstate__())
    except Exception as error:
        raise seqtok.OptionError(
            f"{key} must be None or one of the tokenizers library's own components, not {value!r}."
        ) from error


def _takes_type_ids(spec: seqtok.Spec, config: Mapping[str, Any], new_pair: bool) -> bool:
    if names := not new_pair and config.get("model_input_names"):
        return "token_type_ids" in names
    if model := not new_pair and config.get("model_config"):
        return bool((model.get("type_vocab_size") or 0) > 1)
    return bool(spec.pair and spec.pair.size and any(part.type_id for part in spec.pair.parts))
