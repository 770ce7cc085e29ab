"""The ``seqtok`` command. Each subcommand imports what it needs, so that all start quickly."""

from __future__ import annotations

import io
import os
import sys
from typing import Any

import click

import seqtok

from .advice import message_of
from .corpora import check, decode, encode
from .output import say
from .tokenizers import list_, show, train


class _Commands(click.Group):
    """Turns what can go wrong into one line and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # as in `seqtok decode out | head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except (seqtok.SeqtokError, OSError, MemoryError) as error:
            say(f"Error: {message_of(error)}", err=True)
            ctx.exit(
                2 if isinstance(error, (seqtok.OptionError, seqtok.UnknownTokenizerError)) else 1
            )


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(seqtok.__version__, prog_name="seqtok")
def main() -> None:
    """Tokenize sequences for protein, DNA and other models."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # an id may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")


for _command in (list_, show, check, encode, decode, train):
    main.add_command(_command)
