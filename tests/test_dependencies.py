"""Each package declares what it imports, and the packages are released together."""

import ast
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

import seqtok
from support import ROOT

MEMBERS = [ROOT / "core", ROOT / "tools", *sorted((ROOT / "plugins").iterdir())]
DISTRIBUTIONS = {"seqtok": "seqtok-core", "Bio": "biopython"}
FOR_TYPE_CHECKERS = {"typing_extensions"}  # which bring their own copy


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]


def requirements(folder):
    extras = project(folder).get("optional-dependencies", {}).values()
    lines = [*project(folder)["dependencies"], *(line for extra in extras for line in extra)]
    return [Requirement(line) for line in lines]


def imported(folder):
    """The distributions that a package's source imports, other than itself."""
    modules = set()
    for path in (folder / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                modules.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    outside = modules - sys.stdlib_module_names - FOR_TYPE_CHECKERS
    names = {DISTRIBUTIONS.get(module, module.replace("_", "-")) for module in outside}
    return names - {project(folder)["name"]}


@pytest.mark.parametrize("folder", MEMBERS, ids=lambda folder: folder.name)
def test_a_package_declares_what_it_imports_and_no_more(folder):
    assert {requirement.name for requirement in requirements(folder)} == imported(folder)


def test_packages_agree_on_the_bounds_of_a_dependency():
    declared = {(r.name, str(r.specifier)) for folder in MEMBERS for r in requirements(folder)}
    names = [name for name, _ in declared if name != "pyarrow"]  # which only the tools cap
    assert sorted(names) == sorted(set(names))


def test_every_package_has_one_version_that_the_others_accept():
    assert {project(folder)["version"] for folder in (ROOT, *MEMBERS)} == {seqtok.__version__}
    ours = [r for folder in MEMBERS for r in requirements(folder) if r.name.startswith("seqtok")]
    assert [r for r in ours if seqtok.__version__ not in r.specifier] == []
