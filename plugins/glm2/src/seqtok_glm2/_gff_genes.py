"""Decides which CDS rows of a GFF3 contig make one protein, and in what order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import pairwise

from ._genes import Gene, Part, name_of
from ._gff_rows import Row
from ._translation import ends_in_stop

_BACTERIAL_CODE = 11
_TRANSCRIPT_ENDINGS = ("RNA", "transcript", "gene_segment")
_LONGEST_SLIP = 2  # bases that a ribosome reads twice when it changes frame


class GeneFinder:
    """``code`` is the genetic code of genes that state none, and ``proteins`` are by name."""

    def __init__(
        self, rows: list[Row], dna: str, code: int | None, proteins: Mapping[str, str]
    ) -> None:
        self.circular = any(row.note("Is_circular").lower() == "true" for row in rows)
        self._rows, self._dna, self._code, self._proteins = rows, dna, code, proteins
        self._by_id = _grouped(filter(_id, rows), _id)
        self._stops_under: dict[str, list[Row]] = defaultdict(list)
        self._stops_at: dict[tuple[str, int], Row] = {}
        for stop in (row for row in rows if row.type == "stop_codon"):
            self._stops_at[stop.part.strand, _along(stop)[0]] = stop
            for parent in stop.parents:
                self._stops_under[parent].append(stop)

    def genes(self) -> Iterator[tuple[Gene, list[Row]]]:
        """Each gene, with its CDS rows."""
        for transcript, family in self._families():
            by_id = _grouped(family, lambda row: _id(row) or row.line).values()
            proteins = [self._in_order(rows) for rows in by_id if len(rows) > 1]
            loose = [rows[0] for rows in by_id if len(rows) == 1]
            for rows in _by_product(loose):
                proteins += self._cut_at_stops(self._in_order(rows), transcript)
            for rows in proteins:
                _refuse_overlaps(rows)
                yield self._gene(rows, self._stop_after(rows, transcript)), rows

    def _families(self) -> Iterator[tuple[str | None, list[Row]]]:
        """The rows that could be of one protein, and their transcript if they have one."""
        families: dict[tuple[str | None, Hashable], list[Row]] = defaultdict(list)
        for row in self._rows:
            if row.type != "CDS" or row.is_pseudogene:
                continue
            living = [parent for parent in row.parents if not self._is_pseudogene(parent)]
            transcripts = [parent for parent in living if self._is_transcript(parent)]
            for transcript in transcripts:
                families[transcript, None].append(row)
            if not transcripts and (living or not row.parents):
                tie = row.note("Parent") or _id(row) or row.note("protein_id") or row.line
                families[None, (bool(row.parents), tie)].append(row)
        return ((transcript, rows) for (transcript, _), rows in families.items())

    def _is_transcript(self, name: str) -> bool:
        rows = self._by_id.get(name)
        return not rows or rows[0].type.endswith(_TRANSCRIPT_ENDINGS)

    def _lineage(self, name: str) -> list[Row]:
        """The rows of a feature, and of its parent if it has just one."""
        rows = self._by_id.get(name, [])
        parents = rows[0].parents if rows else []
        return rows + (self._by_id.get(parents[0], []) if len(parents) == 1 else [])

    def _is_pseudogene(self, name: str) -> bool:
        return any(row.is_pseudogene for row in self._lineage(name))

    def _in_order(self, rows: list[Row]) -> list[Row]:
        """As they are read."""
        if all(row.note("part").isdecimal() for row in rows):
            return sorted(rows, key=lambda row: int(row.note("part")))
        if len(rows) == 1 or _is_trans_spliced(rows):
            return rows
        rows = sorted(rows, key=lambda row: (row.part.strand, _along(row)))
        reach = min(row.part.start for row in rows), max(row.part.end for row in rows)
        if self.circular and reach == (0, len(self._dna)):
            # It crosses the origin, so it starts after its widest gap.
            gaps = [_gap(one, other) for one, other in pairwise(rows)]
            turn = gaps.index(max(gaps)) + 1
            return rows[turn:] + rows[:turn]
        return rows

    def _cut_at_stops(self, rows: list[Row], transcript: str | None) -> list[list[Row]]:
        """Rows that share no ID are one protein up to a stop codon."""
        proteins = [rows[:1]]
        for before, row in pairwise(rows):
            so_far = proteins[-1]
            stop = self._stop_after(so_far, transcript, row)
            if ends_in_stop(self._gene(so_far, stop), self._dna):
                proteins.append([row])
            elif transcript or not (_id(before) and _id(row)):
                so_far.append(row)
            elif _gap(before, row) <= 0:  # with no intron between, as a polyprotein's peptides
                proteins.append([row])
            else:
                raise ValueError(
                    f"the CDS rows on lines {before.line} and {row.line} could be two exons or two "
                    "proteins. Give them the same ID, or each its own protein_id"
                )
        return proteins

    def _stop_after(
        self, rows: list[Row], transcript: str | None, following: Row | None = None
    ) -> list[Row]:
        """The ``stop_codon`` rows of a CDS that leaves its stop out. An intron may part them."""
        if not self._stops_at or ends_in_stop(self._gene(rows, []), self._dna):
            return []
        last = rows[-1]
        owners = [_id(last), *([transcript] if transcript else last.parents)]
        own = {stop.part: stop for owner in owners for stop in self._stops_under.get(owner, ())}
        touching = self._stops_at.get((last.part.strand, _along(last)[1]))
        if touching and not touching.parents:
            own[touching.part] = touching
        stops: list[Row] = []
        for stop in sorted(own.values(), key=_along):
            gap = _gap(last, stop)
            if stop.part.strand != last.part.strand or gap < 0:
                continue
            if following and gap and not stops and _gap(following, stop) > -_length(following):
                break  # it is for a later row
            stops.append(stop)
            if sum(map(_length, stops)) >= 3:
                break
        return stops if stops and ends_in_stop(self._gene(rows, stops), self._dna) else []

    def _gene(self, rows: list[Row], stop: list[Row]) -> Gene:
        notes = {key: value for row in reversed(rows) for key, value in row.notes.items()}
        table = notes.get("transl_table")
        if table and not table.isdecimal():
            raise ValueError(f"the CDS on line {rows[0].line} has the transl_table {table!r}")
        names = (notes.get(key, "") for key in ("ID", "protein_id"))
        given = next((self._proteins[name] for name in names if name in self._proteins), None)
        exceptions = dict.fromkeys(row.note("transl_except") for row in rows)
        gene = Gene(
            name_of(rows[0].notes),
            [part for row in rows + stop for part in self._unwrapped(row.part)],
            translation=notes.get("translation") or given,
            code=int(table) if table else self._code,
            usual_code=_BACTERIAL_CODE,
            phase=rows[0].phase,
            open_start=_is_open(rows[0], at_right=rows[0].part.strand == "-"),
            open_end=_is_open(rows[-1], at_right=rows[-1].part.strand == "+")
            or notes.get("partial") == "true",
            exceptions=",".join(filter(None, exceptions)),
        )
        if _is_trans_spliced(rows):
            lineage = (row for parent in rows[0].parents[:1] for row in self._lineage(parent))
            gene.transcripts = [row.part for row in lineage if row.type == "gene"]
        return gene

    def _unwrapped(self, part: Part) -> list[Part]:
        """On a circle, positions past the end go on from the start."""
        (start, end, strand), size = part, len(self._dna)
        if not self.circular or not size < end <= min(start, size) + size:
            return [part]
        if start >= size:
            return [Part(start - size, end - size, strand)]
        halves = [Part(start, size, strand), Part(0, end - size, strand)]
        return halves[::-1] if strand == "-" else halves


def _grouped(rows: Iterable[Row], key: Callable[[Row], Hashable]) -> dict[Hashable, list[Row]]:
    groups: dict[Hashable, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def _by_product(rows: list[Row]) -> Iterable[list[Row]]:
    """The rows of each protein that they name, or each gene that they derive from."""
    keys = [
        key
        for key in ("protein_id", "Derives_from")
        if len({row.notes[key] for row in rows if key in row.notes}) > 1
    ]
    return _grouped(rows, lambda row: tuple(map(row.note, keys))).values()


def _refuse_overlaps(rows: list[Row]) -> None:
    """The rows of one protein follow one another, unless the file gives their order itself."""
    if _is_trans_spliced(rows) or all(row.note("part") for row in rows):
        return
    for one, other in pairwise(rows):
        shared = min(one.part.end, other.part.end) - max(one.part.start, other.part.start)
        if shared > _LONGEST_SLIP or one.part.strand != other.part.strand:
            raise ValueError(
                f"the CDS rows on lines {one.line} and {other.line} would be one protein, but they "
                "overlap or differ in strand. Give each protein's rows an ID and a protein_id of "
                "their own, or number the rows of one protein with part="
            )


def _id(row: Row) -> str:
    return row.note("ID")


def _along(row: Row) -> tuple[int, int]:
    """Its start and end, counted in the direction in which it is read."""
    start, end, strand = row.part
    return (-end, -start) if strand == "-" else (start, end)


def _gap(one: Row, later: Row) -> int:
    return _along(later)[0] - _along(one)[1]


def _length(row: Row) -> int:
    return row.part.end - row.part.start


def _is_trans_spliced(rows: list[Row]) -> bool:
    return "trans-splicing" in rows[0].note("exception")


def _is_open(row: Row, at_right: bool) -> bool:
    """Whether it is marked as partial at that end, as Prodigal or NCBI marks it."""
    by_prodigal = row.note("partial") in (("01", "11") if at_right else ("10", "11"))
    return by_prodigal or ("end_range" if at_right else "start_range") in row.notes
