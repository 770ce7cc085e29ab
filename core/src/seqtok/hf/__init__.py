"""The transformers bridge. Saved folders import `SeqtokTokenizer` from here."""

from .._extras import require

require("transformers", "to_hf()", at_least="4.48")

from ._bridge import SeqtokTokenizer, wrap  # noqa: E402

__all__ = ["SeqtokTokenizer", "wrap"]
