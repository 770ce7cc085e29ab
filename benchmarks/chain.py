"""The peers' answer to ``seqtok encode``: python -m benchmarks.chain READER ENCODER FASTA OUT."""

import sys
from itertools import islice

import numpy as np
import pyarrow as pa

from . import peers


def batches(reader, path):
    if reader == "oxbow":
        import oxbow

        for batch in oxbow.from_fasta(
            path, None, fields=["name", "sequence"], batch_size=4096
        ).batches():
            yield batch["name"], batch["sequence"].to_pylist()
    else:
        import pyfastx

        records = (record for record in pyfastx.Fastx(path))  # iter() would rewind it
        while batch := list(islice(records, 4096)):
            names, seqs = zip(*batch, strict=True)
            yield pa.array(names), seqs


def main(reader, encoder, path, out):
    encode = peers.letter_encoder(encoder, peers.ESM2_LETTERS)
    schema = pa.schema({"id": pa.string(), "input_ids": pa.large_list(pa.uint8())})
    with pa.ipc.new_stream(out, schema) as writer:
        for names, seqs in batches(reader, path):
            ids = encode(f"<{'><'.join(seqs)}>").astype(np.uint8, copy=False)
            rows = pa.LargeListArray.from_arrays(peers.offsets(seqs), ids)
            writer.write_batch(pa.record_batch([names, rows], schema=schema))


if __name__ == "__main__":
    main(*sys.argv[1:])
