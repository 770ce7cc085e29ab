"""Fetches one file of a repository on the Hugging Face hub."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from http import HTTPStatus
from os import PathLike
from pathlib import Path, PurePosixPath

from .._errors import OptionError, SourceError

# Transformers always asks for this one, so a cache that it filled knows whether it exists.
_ALWAYS_CACHED = "tokenizer_config.json"


@dataclass(frozen=True)
class Location:
    """A path or a hub id, and where in it a tokenizer's files are. It never shows its token."""

    source: str | PathLike[str]
    revision: str | None = None
    subfolder: str | None = None
    token: str | bool | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not all(isinstance(part, (str, type(None))) for part in (self.revision, self.subfolder)):
            raise OptionError("revision and subfolder must be strings.")
        if isinstance(self.token, str):  # as read from a file, with its line end
            object.__setattr__(self, "token", self.token.strip() or None)
        if not isinstance(self.token, (bool, type(None))) and not _is_token(self.token):
            raise OptionError("token must be an access token of the hub, True or False.")

    @property
    def label(self) -> str:
        """Its name in messages."""
        label = repr(str(self.source))
        label += f", folder {self.subfolder!r}" if self.subfolder else ""
        return label + (f", at revision {self.revision!r}" if self.revision else "")


def _is_token(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[!-~]+", value))


def download(location: Location, name: str) -> Path | None:
    """The file, or ``None`` if the repository is known not to have it."""
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    file = str(location.source), str(PurePosixPath(location.subfolder or "", name))
    try:
        return Path(hf_hub_download(*file, revision=location.revision, token=location.token))
    except LocalEntryNotFoundError as error:  # a mirror's bare 404, a failure, or no connection
        cause = error.__cause__ or error
        status = getattr(getattr(cause, "response", None), "status_code", None)
        noted_as_absent = try_to_load_from_cache(*file, revision=location.revision) is not None
        if status == HTTPStatus.NOT_FOUND or noted_as_absent:
            return None
        if constants.HF_HUB_OFFLINE and name != _ALWAYS_CACHED:
            return None
    except EntryNotFoundError:
        return None
    except Exception as error:
        cause = error
    raise _failure(location, name, cause)  # with no cause attached, as that holds the token


def _failure(location: Location, name: str, cause: BaseException) -> SourceError:
    reason = (str(cause).strip() or type(cause).__name__).splitlines()[0]
    if isinstance(location.token, str):
        reason = reason.replace(location.token, "...")
    status = getattr(getattr(cause, "response", None), "status_code", None)
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN) and not location.token:
        reason += " If it is private or gated, set HF_TOKEN, or pass token=."
    return SourceError(
        f"{location.label} is not a local path, and for its {name} the hub gave: {reason}"
    )
