"""Fast, exact tokenizers for sequence models, each provided by a plugin."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._alphabet import NUCLEOTIDE_CODES
from ._batch import Batch
from ._encoder import Encoder
from ._errors import (
    InvalidInputError,
    LengthWarning,
    OptionError,
    PluginError,
    SeqtokError,
    SourceError,
    UnknownTokenizerError,
)
from ._hooks import Preprocessor, Reader, hookimpl
from ._lookup import convert, get
from ._options import flag
from ._registry import available, providers, register, unregister
from ._spec import Spec
from ._table import Table
from ._tokenizer import Tokenizer

if TYPE_CHECKING:
    from . import testing
    from ._ragged import Ragged
    from ._source import Source
    from ._texts import Texts

__version__ = "0.1.0"
__all__ = [
    "NUCLEOTIDE_CODES",
    "Batch",
    "Encoder",
    "InvalidInputError",
    "LengthWarning",
    "OptionError",
    "PluginError",
    "Preprocessor",
    "Ragged",
    "Reader",
    "SeqtokError",
    "Source",
    "SourceError",
    "Spec",
    "Table",
    "Texts",
    "Tokenizer",
    "UnknownTokenizerError",
    "available",
    "convert",
    "flag",
    "get",
    "hookimpl",
    "providers",
    "register",
    "testing",
    "unregister",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import the names that need NumPy or tokenizers when they are first used."""
        if name == "testing":
            return import_module(".testing", __name__)
        if name not in ("Ragged", "Source", "Texts"):
            raise AttributeError(f"module 'seqtok' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"._{name.lower()}", __name__), name)
        return globals()[name]
