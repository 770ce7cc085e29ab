"""What `make demo` runs. It needs the core, the tools and the ESM plugin."""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import fill

import seqtok
import seqtok_tools as st

PROTEINS = Path(__file__).absolute().with_name("proteins.fasta")
tok = seqtok.get("esm2")


def show(text):
    print(f"   {text!r:18} {tok.encode(text)}")


print("1. A protein gets the ids that ESM-2's own tokenizer gives it.")
show("MKTAY")

print("\n2. So does a messy one. ESM-2's own would read it as unknown tokens.")
show("mkt\r\nay*")
print("   A letter that the model lacks keeps its place, so no later residue shifts.")
show("MJJAY")

with TemporaryDirectory() as folder, chdir(folder):
    print("\n3. A record with no right ids is refused, with its place.")
    Path("lab.fasta").write_text(">good\nMKTAY\n>pasted\nMKTAY\n61 IAKQR\n")
    try:
        st.encode_file(tok, "lab.fasta")
    except seqtok.InvalidInputError as error:
        print(fill(str(error), 90, initial_indent="   ", subsequent_indent="   "))

    print("\n4. A FASTA file becomes a memory-mapped corpus, and reads back.")
    st.encode_corpus(tok, PROTEINS, "corpus", progress=False)
    for record in st.Corpus("corpus"):
        ids = record["input_ids"]
        protein = tok.decode(ids, skip_special_tokens=True)
        print(f"   {record['id']:11} {protein[:20]}...  {len(ids):3} ids: {ids[:6]}")
