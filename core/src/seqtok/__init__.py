"""Fast, exact tokenizers for sequence models, each provided by a plugin."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import sequences
from ._batching.batch import IGNORED, Batch, Outputs
from ._batching.hints import CallOptions, Input
from ._batching.options import flag
from ._encoding.encoder import Encoder, Preprocessor
from ._encoding.table import Table
from ._errors import (
    InvalidInputError,
    LengthWarning,
    MissingExtraError,
    OptionError,
    PluginError,
    SeqtokError,
    SourceError,
    UnknownTokenizerError,
)
from ._extras import require
from ._formats.opening import Content, files_opened, is_utf8, open_file
from ._kinds import NUCLEOTIDE_CODES
from ._plugins.hooks import NeedsSource, hookimpl, hookspec
from ._plugins.lookup import convert, get
from ._plugins.registry import addons, available, call_everywhere, providers, register, unregister
from ._spec import BRACKETED, Spec
from ._threads import usable_threads
from ._tokenizer import Reader, Tokenizer

if TYPE_CHECKING:
    from . import testing
    from ._arrays.ragged import Ragged
    from ._arrays.texts import Texts
    from ._formats.saving import tokenizer_files
    from ._formats.source import Source

__version__ = "0.2.0"
__all__ = [
    "BRACKETED",
    "IGNORED",
    "NUCLEOTIDE_CODES",
    "Batch",
    "CallOptions",
    "Content",
    "Encoder",
    "Input",
    "InvalidInputError",
    "LengthWarning",
    "MissingExtraError",
    "NeedsSource",
    "OptionError",
    "Outputs",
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
    "addons",
    "available",
    "call_everywhere",
    "convert",
    "files_opened",
    "flag",
    "get",
    "hookimpl",
    "hookspec",
    "is_utf8",
    "open_file",
    "providers",
    "register",
    "require",
    "sequences",
    "testing",
    "tokenizer_files",
    "unregister",
    "usable_threads",
]
_HOMES = {
    "Ragged": "._arrays.ragged",
    "Texts": "._arrays.texts",
    "tokenizer_files": "._formats.saving",
    "Source": "._formats.source",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import the names that need NumPy or tokenizers when they are first used."""
        if name == "testing":
            return import_module(".testing", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module 'seqtok' has no attribute {name!r}")
        globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
        return globals()[name]
