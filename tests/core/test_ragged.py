import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seqtok import Ragged, Texts

dtypes = st.sampled_from(["uint8", "uint16", "int64"])


@given(st.integers(0, 2**32), st.sampled_from([1, 5, 300]), dtypes, st.booleans())
def test_rows_behave_as_lists_of_slices(seed, count, dtype, left):
    rng = np.random.default_rng(seed)
    data = rng.integers(0, 200, 500).astype(dtype)
    starts, lengths = rng.integers(0, 400, count), rng.integers(0, 100, count)
    rows = Ragged.gather(data, starts, lengths)
    wanted = [data[a : a + n].tolist() for a, n in zip(starts, lengths, strict=True)]
    assert rows.tolist() == Ragged(rows.ids, rows.offsets).tolist() == wanted
    assert rows.sums().tolist() == list(map(sum, wanted))
    assert Ragged.side_by_side([7, rows, 8, 9]).tolist() == [[7, *row, 8, 9] for row in wanted]
    assert Ragged.concatenate([rows, rows[1:], rows[::-2]]).tolist() == [
        *wanted,
        *wanted[1:],
        *wanted[::-2],
    ]
    pads = [[3] * (100 - len(row)) for row in wanted]
    padded = [p + row if left else row + p for p, row in zip(pads, wanted, strict=True)]
    assert rows.pad(100, 3, left).tolist() == padded


@given(st.lists(st.text(max_size=5)), st.integers(0, 2), st.integers(0, 3))
def test_texts_are_a_sequence_of_strings(strings, room, start):
    packed = Texts.from_bytes(Texts.of(strings, room).translate(bytes(range(256))))
    assert list(packed) == list(Texts.of(strings, room)[:]) == strings
    assert list(Texts.of(strings, room)[::-2]) == strings[::-2]
    assert list(packed[start:]) == strings[start:]
