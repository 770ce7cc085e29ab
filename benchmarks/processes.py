"""Whole processes, from start to exit."""

import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pyarrow as pa
from huggingface_hub import hf_hub_download

from . import inputs
from .timing import row

SEQTOK = Path(sys.executable).with_name("seqtok")


def _process(*command):
    return lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout


_python = partial(_process, sys.executable, "-c")


def _table(paths):
    return pa.concat_tables(
        pa.ipc.open_stream(pa.memory_map(str(path))).read_all() for path in paths
    )


def processes(scratch):
    vocab = hf_hub_download("facebook/esm2_t6_8M_UR50D", "vocab.txt")
    upstream = _python(
        f"from transformers import EsmTokenizer as T; print(T({vocab!r}).encode('MKT'))"
    )
    ours = _python("import seqtok; print(seqtok.get('esm2').encode('MKT'))")
    row("New process to first ids", ours, {"EsmTokenizer": upstream}, floor=_python("pass"))

    small, large, out = scratch / "small.fasta", scratch / "large.fasta", scratch / "out"
    inputs.write_fasta(small, inputs.proteins(100_000), gzip=False)
    (scratch / "text.txt").write_text("\n".join(inputs.card_names(20_000)))
    for name, arguments in {
        "list": [],
        "show": ["esm2"],
        "check": ["esm2", small],
        "encode": ["esm2", small, "-o", out, "--overwrite"],
        "decode": [out],
        "train": [scratch / "text.txt", "-o", scratch / "vocabulary", "--overwrite"],
    }.items():
        size = ", 100,000 proteins" * (name in ("check", "encode", "decode"))
        row(f"seqtok {name}{size}", _process(SEQTOK, name, *arguments), {})

    with large.open("wb") as file:
        while file.tell() < 10**9:
            file.write(small.read_bytes())

    def writing(pattern, *command):
        def run():
            _process(*command)()
            return _table(sorted(out.glob(pattern)))

        return run

    def empty():
        shutil.rmtree(out)
        out.mkdir()

    chain = partial(writing, "chain", sys.executable, "-m", "benchmarks.chain")
    rivals = {
        f"{reader}+{encoder}": chain(reader, encoder, large, out / "chain")
        for reader in ("pyfastx", "oxbow")
        for encoder in ("biotite", "seqpro")
    }
    ours = writing("*.arrow", SEQTOK, "encode", "esm2", large, "-o", out, "--overwrite")
    row("seqtok encode, 1 GB", ours, rivals, agree=lambda a, b: a.equals(b), prepare=empty)
