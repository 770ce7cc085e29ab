"""Fetches one file of a repository on the Hugging Face hub."""

from __future__ import annotations

from http import HTTPStatus
from pathlib import Path

from .._errors import SourceError

# Transformers always asks for this one, so a cache that it filled knows whether it exists.
_ALWAYS_CACHED = "tokenizer_config.json"


def download(repository: str, name: str) -> Path | None:
    """The file, or ``None`` if the repository is known not to have it."""
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    try:
        return Path(hf_hub_download(repository, name))
    except LocalEntryNotFoundError as error:  # a mirror's bare 404, a failure, or no connection
        cause = error.__cause__ or error
        status = getattr(getattr(cause, "response", None), "status_code", None)
        noted_as_absent = try_to_load_from_cache(repository, name) is not None
        if status == HTTPStatus.NOT_FOUND or noted_as_absent:
            return None
        if constants.HF_HUB_OFFLINE and name != _ALWAYS_CACHED:
            return None
    except EntryNotFoundError:
        return None
    except Exception as error:
        cause = error
    reason = (str(cause).strip() or type(cause).__name__).splitlines()[0]
    raise SourceError(
        f"{repository!r} is not a local path, and for its {name} the hub gave: {reason}"
    ) from cause
