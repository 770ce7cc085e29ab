"""Templates such as ``<cls> $A <eos>``, which say what goes around a sequence."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class Part(NamedTuple):
    """One special token (``id``) or one input sequence (``sequence`` 0 or 1) of a template."""

    id: int
    sequence: int | None
    type_id: int


class Frame(NamedTuple):
    """The ids that go before and after one sequence, and how many they are."""

    head: tuple[int, ...] = ()
    tail: tuple[int, ...] = ()
    size: int = 0


NO_FRAME = Frame()


class Template:
    """A parsed template. ``head`` and ``tail`` are the ids before and after its sequences."""

    def __init__(self, text: str, vocab: Mapping[str, int], sequences: int) -> None:
        self.parts = tuple(_part(word, vocab) for word in text.split())
        slots = [at for at, part in enumerate(self.parts) if part.sequence is not None]
        if sorted(self.parts[at].sequence or 0 for at in slots) != list(range(sequences)):
            wanted = "$A and $B" if sequences == 2 else "$A"
            raise ValueError(f"the template {text!r} must hold {wanted} once")
        self.head = tuple(part.id for part in self.parts[: slots[0]])
        self.tail = tuple(part.id for part in self.parts[slots[-1] + 1 :])
        self.size = len(self.parts) - sequences
        self.frame = Frame(self.head, self.tail, len(self.head) + len(self.tail))


def _part(word: str, vocab: Mapping[str, int]) -> Part:
    name, _, type_id = word.rpartition(":")
    if word in vocab or not (name and type_id.isdigit()):
        name, type_id = word, "0"
    if name in ("$A", "$B"):
        return Part(-1, "AB".index(name[1]), int(type_id))
    if name not in vocab:
        raise ValueError(f"the template's {name!r} is not in the vocabulary")
    return Part(vocab[name], None, int(type_id))
