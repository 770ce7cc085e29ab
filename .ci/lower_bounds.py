"""Prints pip constraints that hold each dependency of the given projects at its lower bound."""

import re
import sys
import tomllib
from pathlib import Path

# Ours come from the clone. The root project's groups choose torch and transformers.
CHOSEN_ELSEWHERE = ("seqtok-", "torch", "transformers")


def requirements(path: str) -> list[str]:
    project = tomllib.loads(Path(path).read_text("utf-8"))["project"]
    groups = [project["dependencies"], *project.get("optional-dependencies", {}).values()]
    return [line for group in groups for line in group if not line.startswith(CHOSEN_ELSEWHERE)]


def at_lower_bound(requirement: str) -> str:
    found = re.match(r"([\w-]+)>=([\d.]+)", requirement)
    if found is None:
        sys.exit(f"{requirement!r} has no lower bound.")
    return f"{found[1]}=={found[2]}"


pins = {at_lower_bound(line) for path in sys.argv[1:] for line in requirements(path)}
print(*sorted(pins), sep="\n")
