import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import spearmanr

import seqtok
import seqtok_tools as st
from support import esm_ids, tokenizer

esm = tokenizer("esm2")


def test_batches_and_scores():
    found = st.variants(
        esm, "m kta*", ["K25C", "k25w", "M24A:A27G", "T26T", "T26="], first=24, return_tensors="np"
    )
    assert found.batch.input_ids.tolist() == [
        esm_ids(s) for s in ("MCTA", "MWTA", "AKTG", "MKTA", "MKTA")
    ]
    assert esm.batch_decode(found.masked_batch.input_ids, True) == ["MXTA", "XKTX", "MKXA"]
    logits = np.random.default_rng(0).normal(size=(3, 6, 33))
    log_p = torch.tensor(logits).log_softmax(-1).numpy()
    wanted = [log_p[0, 2, 23] - log_p[0, 2, 15], log_p[0, 2, 22] - log_p[0, 2, 15]]
    wanted += [log_p[1, 1, 5] - log_p[1, 1, 20] + log_p[1, 4, 6] - log_p[1, 4, 5], 0, 0]
    for given in (logits, torch.tensor(logits), [logits[:2], logits[2:]]):
        assert found.score(given).tolist() == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("name", "wild_type", "variant", "mutant"),
    [
        ("esmc", "MK|TA", "T3W", "MK|WA"),
        ("glm2", "ACGT", "C2U", "ATGT"),
        ("rnafm", "ACGT", "T4A", "ACGA"),
        ("nt-v2", "ACGTACG", "A1T:G3C:G7A", "TCCTACA"),
        ("dnabert-6", "ACGTACGT", "T4A", "ACGAACGT"),
        ("calm", "ATGGCT", "G4T", "ATGTCT"),
        ("saprot", "MaKv", "K2W", "MaWv"),
        ("esm2", "M JT", "J2A", "MAT"),
        ("prott5", "MK", "K2W", "MW"),
    ],
)
def test_a_mutant_is_the_mutated_sequence(name, wild_type, variant, mutant):
    tok = tokenizer(name)
    assert st.variants(tok, wild_type, [variant]).batch.input_ids[0].tolist() == tok.encode(mutant)


@torch.no_grad()
def test_blat_scores_equal_a_plain_computation(sample, esm_model, esm_upstream):
    (record,) = st.read(sample("protein/BLAT.fasta"))
    scan = pd.read_csv(sample("protein/BLAT_ECOLX_dms.csv"))
    with pytest.raises(seqtok.InvalidInputError, match="first=24"):
        st.variants(esm, record.sequence, scan.mutant)
    found = st.variants(esm, record.sequence, scan.mutant, first=24)
    assert (len(found.batch.input_ids), len(found.masked_batch.input_ids)) == (4996, 263)
    scores = found.run(lambda batch: esm_model(**batch).logits, max_tokens=2048)
    assert spearmanr(scores, scan.score)[0] == pytest.approx(0.399, abs=5e-4)

    ids, vocab, log_p = (
        esm_upstream(record.sequence, return_tensors="pt").input_ids,
        esm_upstream.get_vocab(),
        {},
    )
    for column in range(1, 264):
        masked = ids.index_fill(1, torch.tensor(column), esm_upstream.mask_token_id)
        log_p[column + 23] = esm_model(masked).logits[0, column].log_softmax(-1)
    plain = [
        log_p[int(m[1:-1])][vocab[m[-1]]] - log_p[int(m[1:-1])][vocab[m[0]]] for m in scan.mutant
    ]
    assert torch.allclose(scores, torch.stack(plain), atol=1e-3)


def test_only_logits_are_scored():
    scan = st.variants(esm, "MKTA", ["K2A"])
    for columns in (33, 64, 128):
        assert scan.score(torch.zeros(1, 6, columns)).tolist() == [0]
    for shape in ((1, 6, 320), (1, 6, 129), (1, 6, 27), (1, 6), (1, 6, 33, 1)):
        with pytest.raises(seqtok.InvalidInputError, match="hidden states"):
            scan.score(torch.zeros(shape))
