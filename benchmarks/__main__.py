"""Runs each group in a process of its own, and prints tables. ``--write`` updates the docs."""

import argparse
import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from . import report

GROUPS = {
    **dict.fromkeys(("proteins", "genomes", "decks", "fasta"), "headline"),
    "processes": "processes",
    **dict.fromkeys(("messy", "real"), "messy"),
    **dict.fromkeys(("model", "readers"), "tools"),
    **dict.fromkeys(("calls", "bridge", "plugins"), "interfaces"),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
parser.add_argument("--write", action="store_true", help="put the figures of a full run in docs/")
parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
arguments = parser.parse_args()
if set(arguments.groups) - set(GROUPS) or (arguments.write and arguments.groups):
    parser.error(f"choose groups from {', '.join(GROUPS)}, or none with --write")

if arguments.here:
    (group,) = arguments.groups
    with TemporaryDirectory() as scratch:
        getattr(import_module(f".{GROUPS[group]}", __package__), group)(Path(scratch))
else:
    results = {}
    print(report.HEADER)
    for group in arguments.groups or GROUPS:
        command = [sys.executable, "-m", __package__, "--here", group]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
            for line in child.stdout:
                results.setdefault(group, []).append(json.loads(line))
                print(report.line(results[group][-1]), flush=True)
        if child.returncode:
            sys.exit(f"The group {group} failed.")
    if arguments.write:
        report.write(results, Path(__file__).parent.parent / "docs")
