"""The keyword arguments of a call: checked, given their defaults, and planned for once."""

from __future__ import annotations

from collections.abc import Mapping
from math import lcm
from operator import index
from typing import Any

from .._errors import OptionError
from .._spec import Spec
from .._template import NO_FRAME, Template

_PADDING = {False: None, None: None, "do_not_pad": None, True: "longest"}
_PADDING |= {name: name for name in ("longest", "max_length")}
_TRUNCATION = {False: None, None: None, "do_not_truncate": None, True: "longest_first"}
_TRUNCATION |= {name: name for name in ("longest_first", "only_first", "only_second")}
_TENSORS = {None: None, "np": "np", "pt": "pt"}
_SIDES = {"right": "right", "left": "left"}
_CROPS = _SIDES | {"random": "random"}
NO_LIMIT = 1 << 60


class Options:
    """What to make of a batch's ids. The names and meanings are those of transformers.

    A tokenizer keeps these between calls, so they never change once they are made.
    """

    def __init__(
        self,
        spec: Spec,
        /,
        *,
        add_special_tokens: bool = True,
        padding: bool | str = False,
        truncation: bool | str | None = None,
        max_length: int | None = None,
        stride: int = 0,
        is_split_into_words: bool = False,
        pad_to_multiple_of: int | None = None,
        padding_side: str | None = None,
        truncation_side: str | None = None,
        seed: Any = None,
        return_tensors: str | None = None,
        device: Any = None,
        return_token_type_ids: bool | None = None,
        return_attention_mask: bool | None = None,
        return_overflowing_tokens: bool = False,
        return_special_tokens_mask: bool = False,
        return_offsets_mapping: bool = False,
        return_length: bool = False,
        verbose: bool = True,
        **unknown: Any,
    ) -> None:
        if unknown:
            raise OptionError(f"{spec.name} does not take the option {next(iter(unknown))!r}.")
        self.specials = add_special_tokens
        self.padding = _choose("padding", padding, _PADDING)
        if truncation is None and max_length is not None and not self.padding:
            truncation = True  # as in transformers: there is nothing else the length could be for
        self.truncation = _choose("truncation", truncation, _TRUNCATION)
        self.pad_left = _choose("padding_side", padding_side or spec.padding_side, _SIDES) == "left"
        self.crop = _choose("truncation_side", truncation_side or spec.truncation_side, _CROPS)
        self.tensors = _choose("return_tensors", return_tensors, _TENSORS)
        self.limit = spec.max_length if max_length is None else _count("max_length", max_length)
        self.must_fit = max_length is not None and truncation is None and self.padding == "longest"
        self.multiple = pad_to_multiple_of and _count("pad_to_multiple_of", pad_to_multiple_of)
        self.stride = stride and _count("stride", stride)
        self.words, self.seed, self.device = is_split_into_words, seed, device
        self.type_ids = spec.type_ids if return_token_type_ids is None else return_token_type_ids
        self.mask = spec.attention_mask if return_attention_mask is None else return_attention_mask
        self.overflow, self.offsets = return_overflowing_tokens, return_offsets_mapping
        self.special_mask, self.lengths = return_special_tokens_mask, return_length
        self.verbose = verbose
        self._check(spec)
        self._plan(spec)

    def _check(self, spec: Spec) -> None:
        if self.limit is None and (self.truncation or self.padding == "max_length"):
            raise OptionError(f"{spec.name} has no known length limit. Pass max_length=.")
        if self.padding and spec.padding_id is None:
            raise OptionError(f"{spec.name} has no pad token, so it cannot pad.")
        if self.multiple and not self.padding:
            raise OptionError("pad_to_multiple_of needs padding=True.")
        if self.stride and not self.overflow:
            raise OptionError("stride needs return_overflowing_tokens=True.")
        if self.overflow and self.crop == "random":
            raise OptionError("A random crop has no overflowing tokens. Choose another side.")
        if self.seed is not None and self.crop != "random":
            raise OptionError("seed needs truncation_side='random'.")
        if self.device is not None and self.tensors != "pt":
            raise OptionError("device needs return_tensors='pt'.")

    def _plan(self, spec: Spec) -> None:
        """Decide what depends only on the tokenizer and the options."""
        self.frame = spec.single.frame if self.specials else NO_FRAME
        self.pad_id = spec.padding_id or 0
        if self.padding and spec.pad_multiple > 1:
            self.multiple = lcm(self.multiple or 1, spec.pad_multiple)

        limits = [self.limit] if self.truncation or self.must_fit or self.verbose else []
        limits += [spec.max_length] if self.verbose and not self.truncation else []
        self.fits = min((limit for limit in limits if limit is not None), default=NO_LIMIT)
        """Rows up to this length are not cut, refused or warned about."""

        more_fields = self.type_ids or self.special_mask or self.lengths or self.overflow
        self.ids_suffice = not (more_fields or self.offsets or spec.aligned)
        """Whether rows that fit can go straight to padding."""

        fixed_width = self.multiple or self.padding == "max_length"
        all_zero = not any(part.type_id for part in spec.single.parts)
        beyond_lists = self.special_mask or self.lengths or self.overflow or self.words
        beyond_lists = beyond_lists or (self.type_ids and not all_zero)
        self.lists_suffice = not (fixed_width or beyond_lists or self.device is not None)
        """Whether the fields of a row that fits are made without arrays."""

        is_cut = self.truncation in ("longest_first", "only_first") and self.fits >= self.frame.size
        self.keeps_start = is_cut and self.crop == "right"
        """Whether a single row that does not fit simply loses its end."""


def template_for(spec: Spec, paired: bool) -> Template:
    if not paired:
        return spec.single
    if spec.pair is None:
        hint = spec.pair_hint or "Encode each sequence by itself."
        raise OptionError(f"{spec.name} has no form for a pair. {hint}")
    return spec.pair


def _choose(name: str, value: Any, choices: dict[Any, Any]) -> Any:
    value = getattr(value, "value", value)  # transformers passes enums
    if value.__hash__ is None or value not in choices:
        known = ", ".join(repr(choice) for choice in choices if choice is not None)
        raise OptionError(f"{name} must be one of {known}, not {value!r}.")
    return choices[value]


def _count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < 0:
        raise OptionError(f"{name} must be a whole number, not {value!r}.")
    return min(index(value), NO_LIMIT)  # transformers writes "no limit" as 1e30


def flag(options: Mapping[str, Any], name: str, default: bool) -> bool:
    """A plugin's true-or-false option. Anything else, such as ``"false"``, is an error."""
    value = options.get(name, default)
    if not isinstance(value, bool):
        raise OptionError(f"{name} must be True or False, not {value!r}.")
    return value


def check_decoding(
    spec: Spec, /, clean_up_tokenization_spaces: bool | None = None, **unknown: Any
) -> None:
    """Sequences and names are decoded with no spaces to clean up."""
    if unknown or (clean_up_tokenization_spaces and spec.kind == "text"):
        name = next(iter(unknown), "clean_up_tokenization_spaces")
        raise OptionError(f"{spec.name} does not take the option {name!r} when decoding.")
