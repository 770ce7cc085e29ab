"""The option ``genetic_code``: one of NCBI's numbers, or one for each contig."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from numbers import Integral

from seqtok import OptionError

GeneticCode = int | Mapping[str, int]


def genetic_code_from(given: object) -> GeneticCode | None:
    """The option as a JSON value. The command line gives a mapping as JSON text."""
    if isinstance(given, str):
        with suppress(ValueError):
            given = json.loads(given)
    if isinstance(given, Mapping) and all(isinstance(contig, str) for contig in given):
        return {contig: _number(code) for contig, code in given.items()}
    return None if given is None else _number(given)


def _number(code: object) -> int:
    from Bio.Data.CodonTable import unambiguous_dna_by_id

    is_flag = isinstance(code, bool)
    if isinstance(code, Integral) and not is_flag and int(code) in unambiguous_dna_by_id:
        return int(code)
    raise OptionError(
        "genetic_code must be the number of one of NCBI's genetic codes, or a mapping from contig "
        f'ids to them such as {{"chrM": 2}}, not {code!r}.'
    )


def code_of(contig: str, codes: GeneticCode | None) -> int | None:
    return codes.get(contig) if isinstance(codes, Mapping) else codes
