"""Follows the manual's install commands, in fresh environments, and works outside the clone."""

import json
import os
import re
import shutil
import subprocess
import sys
import venv

import pytest
import uv

from support import ESM2, ROOT, recipes

pytestmark = pytest.mark.packaging
INSTALL = [
    line
    for block in re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/install.md").read_text("utf-8"))
    for line in ([block] if "pip wheel" in block else block.splitlines())
]
EXCHANGE = ROOT / "tests/exchange.py"
ALONE = {
    "esm": ("'esm2'", "'MK'", [0, 20, 15, 2]),
    "glm2": ("'glm2'", "'AC'", [33, 29, 31]),
    "amplify": ("'amplify'", "'MK'", [3, 22, 17, 4]),
    "magicbert": ("'magicbert', source=['Island']", "['island']", [2, 5, 3]),
    "text": ("'text', source='google-bert/bert-base-uncased'", "'hello'", [101, 7592, 102]),
    "protein": ("'protbert'", "'MK'", [2, 21, 12, 3]),
    "subword": (f"'molformer', source='{ROOT}/tests/data/smiles.txt'", "'ClC'", [0, 15, 4, 1]),
    "nucleotide": ("'nt-v2'", "'ACGTAC'", [3, 728]),
}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone") / "seqtok"
    shutil.copytree(
        ROOT, folder, ignore=shutil.ignore_patterns(".*", "build", "dist", "__pycache__")
    )
    return folder


@pytest.fixture
def shell(tmp_path):
    """Runs commands in a new environment, by default in an empty folder."""
    venv.create(tmp_path / "env", with_pip=True)
    (tmp_path / "work").mkdir()
    (tmp_path / "env/bin/uv").symlink_to(uv.find_uv_bin())
    path = f"{tmp_path / 'env' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    active = {"PATH": path, "VIRTUAL_ENV": str(tmp_path / "env")}

    def run(commands, cwd=tmp_path / "work", **variables):
        environment = os.environ | active | {"URL": ROOT.as_uri(), **variables}
        done = subprocess.run(
            ["bash", "-ec", commands], cwd=cwd, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("commands", INSTALL)
def test_each_way_of_installing_does_the_main_job(shell, clone, commands):
    shell(commands, clone)
    assert (
        shell("python -c \"import seqtok; print(seqtok.get('esm2').encode('MK'))\"")
        == "[0, 20, 15, 2]\n"
    )
    counts = json.loads(
        shell(f"seqtok encode esm2 '{clone}/examples/proteins.fasta' -o out --json")
    )
    assert (counts["records"], counts["residues"]) == (4, 571)


def test_each_plugin_works_with_the_core_alone(shell, clone):
    shell("pip install ./core", clone)
    core = set(shell("pip freeze").splitlines())
    for plugin, (arguments, text, ids) in ALONE.items():
        shell(f"pip install ./core ./plugins/{plugin}", clone)
        code = f"import seqtok; seqtok.testing.check_plugin({arguments})"
        code += f"; print(seqtok.get({arguments}).encode({text}))"
        assert json.loads(shell('python -c "$CODE"', CODE=code)) == ids
        added = (re.split("[ =]", line)[0] for line in set(shell("pip freeze").splitlines()) - core)
        shell(f"pip uninstall -y {' '.join(added)}")


def versions(shell):
    return set(shell("pip list --format=freeze").splitlines())


def test_an_old_environment_is_joined_and_left_as_it_is(shell, clone):
    shell("pip install transformers==4.38.2 numpy==1.26.4")
    before = versions(shell)
    shell("pip install ./core ./plugins/amplify", clone)
    assert before <= versions(shell)
    code = f"""
import seqtok
from transformers import AutoTokenizer
amplify = seqtok.get("amplify")
amplify.save_pretrained("saved")
loaded = AutoTokenizer.from_pretrained("saved")
print([tok.encode("MK") for tok in (amplify, loaded, seqtok.convert("{ESM2}"))])
"""
    ids = json.loads(shell('python -c "$CODE"', CODE=code))
    assert ids == [ALONE["amplify"][2], ALONE["amplify"][2], ALONE["esm"][2]]

    shell("pip install ./core ./plugins/* ./tools", clone)
    assert before <= versions(shell)
    shell("pip check")
    for writer, reader in ((sys.executable, "python"), ("python", sys.executable)):
        shell(f"rm -rf both; '{writer}' '{EXCHANGE}' write both; '{reader}' '{EXCHANGE}' read both")

    refusal = shell("python -c \"import seqtok; seqtok.get('esm2').to_hf()\" 2>&1 || true")
    assert "to_hf() needs transformers 4.48 or later, not 4.38.2" in refusal
    remedy = refusal.rpartition("run: ")[2].strip()
    assert re.search(r"Would install .*transformers-(5|4\.5)", shell(f"{remedy} --dry-run"))


def test_the_example_plugin(shell, clone):
    shell("pip install ./core ./examples/seqtok-methyl pytest", clone)
    assert "2 passed" in shell(f"cp '{clone}/examples/seqtok-methyl/test_methyl.py' . && pytest")


def test_the_tutorial_word_for_word(shell, clone, tmp_path):
    page = (ROOT / "docs/plugin-tutorial.md").read_text("utf-8")
    for name, content in re.findall(r"(?s)Write `([\w.]+)`:\n\n```\w+\n(.*?)```", page):
        (tmp_path / "work" / name).write_text(content)
    (commands,) = re.findall(r"(?s)```sh\n(.*?)```", page)
    assert "2 passed" in shell(commands, SEQTOK=str(clone))


def test_the_recipes_install_and_conform(shell, clone, tmp_path):
    page = (ROOT / "docs/plugin-tutorial.md").read_text("utf-8")
    (project,) = re.findall(r"(?s)```toml\n(.*?)```", page)
    for name, group, code in recipes():
        folder, module = tmp_path / "recipes" / name, "seqtok_" + name.replace("-", "_")
        folder.mkdir(parents=True)
        (folder / f"{module}.py").write_text(code)
        own = project.replace("seqtok_3di", module).replace("3di", name)
        (folder / "pyproject.toml").write_text(own.replace("points.seqtok", f'points."{group}"'))
    ours = "./core ./tools ./plugins/esm ./plugins/glm2 ./plugins/nucleotide ./plugins/formats"
    shell(f"pip install {ours} '{tmp_path}'/recipes/*", clone)
    names = [name for name, _, _ in recipes()]
    code = f"import seqtok; print([seqtok.testing.check_plugin(name) for name in {names}])"
    assert shell('python -c "$CODE"', CODE=code) == f"{[None] * 5}\n"
    shell("""echo '{"name": "a", "seq": "MJF"}' | gzip > a.ndjson.gz""")
    shell("seqtok encode esm2 --plugin resolve-j a.ndjson.gz -o out")
    assert shell("seqtok decode out") == ">a\nMLF\n"
    listed = shell("seqtok list")
    tokenizers, addons = listed.split("\n\n")
    assert ("glm2-cls" in tokenizers, "ndjson" in addons) == (True, True)


def test_the_demo_runs_twice_without_torch(shell, clone):
    for _ in range(2):
        assert "ubiquitin   MQIFVKTLTG" in shell("make demo", clone)
    assert "torch" not in shell(".venv-demo/bin/pip freeze", clone)
