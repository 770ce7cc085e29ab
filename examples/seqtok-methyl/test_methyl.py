import seqtok


def test_conformance():
    assert seqtok.testing.check_plugin("methyl") is None


def test_methylation_and_context():
    assert seqtok.get("methyl").tokenize("a(5mC)g cgc") == ["A", "5", "G", "CpG", "G", "C"]
