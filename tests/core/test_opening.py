import bz2
import gzip
import lzma

import pytest

import seqtok
from support import bgzip, fasta, proteins, zstd

COMPRESSORS = [gzip.compress, bgzip, bz2.compress, lzma.compress, zstd]


def content(path):
    with seqtok.open_file(path) as file:
        return file.read()


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_joined_streams_are_whole_or_an_error(tmp_path, compress):
    texts = [fasta(proteins(20, seed)).encode() for seed in range(3)]
    first, second, third = map(compress, texts)
    path = tmp_path / "input"
    path.write_bytes(first + second + third)
    assert content(path) == b"".join(texts)
    for at in (0, 2, 40):
        path.write_bytes(first + second[:at] + b"\xaa" * 8 + second[at + 8 :] + third)
        with pytest.raises(
            seqtok.InvalidInputError, match="input: the file is cut short or corrupt"
        ):
            content(path)


def test_lines_whatever_their_ends_and_marks(tmp_path):
    (tmp_path / "input").write_bytes("\ufeffa\rb\r\né\n\ufeffd".encode())
    with seqtok.files_opened() as opened, seqtok.open_file(tmp_path / "input") as file:
        assert list(file.lines()) == ["a\n", "b\n", "é\n", "d"]
    assert list(opened) == [tmp_path / "input"]


def test_text_that_is_not_utf8(tmp_path):
    (tmp_path / "input").write_bytes("a\nMüller\n".encode("cp1252"))
    with seqtok.open_file(tmp_path / "input") as file:
        assert list(map(seqtok.is_utf8, file.lines(strict=False))) == [True, False]
    with (
        seqtok.open_file(tmp_path / "input") as file,
        pytest.raises(seqtok.InvalidInputError, match=r"line 2 .* as UTF-8"),
    ):
        list(file.lines())
