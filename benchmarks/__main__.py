"""Runs each group in a process of its own, and prints tables. ``--write`` updates the docs."""

import argparse
import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from . import report

HEADLINE = ("proteins", "real", "genomes", "decks", "fasta", "tables", "genbank")
GROUPS = {
    **dict.fromkeys(HEADLINE, "headline"),
    "processes": "processes",
    "messy": "messy",
    **dict.fromkeys(("model", "readers"), "tools"),
    **dict.fromkeys(("calls", "bridge"), "interfaces"),
    "training": "training",
    "plugins": "plugins",
    "subwords": "subwords",
    "vcf": "vcf",
}
_NUMPY_AVX512 = "X86_V4 AVX512_ICL AVX512_SPR"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
parser.add_argument("--cpu", choices=report.CPUS, help="by default, both for the headline groups")
parser.add_argument("--write", action="store_true", help="run the headline groups, for docs/")
parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
arguments = parser.parse_args()
if set(arguments.groups) - set(GROUPS) or (arguments.write and (arguments.groups or arguments.cpu)):
    parser.error(f"choose groups from {', '.join(GROUPS)}, or nothing else with --write")


def run_here(group, cpu):
    if cpu == "avx2":
        import stringzilla

        stringzilla.reset_capabilities(["serial", "westmere", "haswell"])
    with TemporaryDirectory() as scratch:
        getattr(import_module(f".{GROUPS[group]}", __package__), group)(Path(scratch))


def run_apart(group, cpu):
    limits = {"NPY_DISABLE_CPU_FEATURES": _NUMPY_AVX512} if cpu == "avx2" else {}
    command = [sys.executable, "-m", __package__, "--here", "--cpu", cpu, group]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | limits) as child:
        for line in child.stdout:
            result = json.loads(line) | {"cpu": cpu}
            print(report.line(result), flush=True)
            yield result
    if child.returncode:
        sys.exit(f"The group {group} failed.")


if arguments.here:
    run_here(*arguments.groups, arguments.cpu)
else:
    print(report.HEADER)
    results = []
    for group in arguments.groups or (HEADLINE if arguments.write else GROUPS):
        usual = report.CPUS if group in HEADLINE else ["all"]
        for cpu in [arguments.cpu] if arguments.cpu else usual:
            results += run_apart(group, cpu)
    if arguments.write:
        report.write(results, Path(__file__).parent.parent / "docs")
