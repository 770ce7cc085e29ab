import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import seqtok

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
    database=None,
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def sample():
    """Finds a real sample file, none of which the repository may hold."""
    root = os.environ.get("SEQTOK_TEST_DATA")
    if not root:
        pytest.skip("SEQTOK_TEST_DATA is not set")

    def find(name):
        path = Path(root, name if name.startswith("vocab/") else f"files/{name}").absolute()
        assert path.is_file(), f"{path} is missing"
        return path

    return find


@pytest.fixture
def register():
    """Registers plugins for one test."""
    names = []

    def add(plugin, name="mine"):
        seqtok.register(plugin, name=name)
        names.append(name)
        return name

    yield add
    for name in set(names):
        seqtok.unregister(name)


@pytest.fixture(scope="session")
def esm_model():
    from transformers import AutoModelForMaskedLM

    from support import ESM2

    return AutoModelForMaskedLM.from_pretrained(ESM2).eval()


@pytest.fixture(scope="session")
def esm_upstream():
    from transformers import AutoTokenizer

    from support import ESM2

    return AutoTokenizer.from_pretrained(ESM2)


@pytest.fixture
def write(tmp_path):
    def to(content, name="input"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return to
