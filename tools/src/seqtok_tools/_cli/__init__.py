"""The ``seqtok`` command. Each subcommand imports what it needs, so that all start quickly."""

from __future__ import annotations

import io
import os
import sys
from typing import Any

import click

import seqtok

from .._hooks import collect, seqtok_commands
from .advice import message_of
from .corpora import check, decode, encode
from .output import say
from .tokenizers import list_, show


class _Commands(click.Group):
    """Ours and, where a name is not one of them, those that plugins bring."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *(command.name for command in collect(seqtok_commands))})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        found = [command for command in collect(seqtok_commands) if command.name == cmd_name]
        if len(found) > 1:
            raise click.UsageError(f"Two plugins bring the command {cmd_name!r}. Uninstall one.")
        return found[0] if found else None

    def invoke(self, ctx: click.Context) -> Any:
        """Turns what can go wrong into one line and an exit status."""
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


for _command in (list_, show, check, encode, decode):
    main.add_command(_command)
