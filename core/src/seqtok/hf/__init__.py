"""The transformers bridge. Saved folders import `SeqtokTokenizer` from here."""

from ._bridge import SeqtokTokenizer, wrap

__all__ = ["SeqtokTokenizer", "wrap"]
