"""Finding the species' names where no column plainly holds them."""

import re

import pyarrow as pa

from rangecast.errors import InputError, listing
from rangecast.intake.names import binomial, looks_latin, matches
from rangecast.intake.numbers import is_number
from rangecast.intake.roles import column_named
from rangecast.intake.tables import Table
from rangecast.spelling import name_key

_OF_SPECIES = re.compile(
    r"^(name|code|art|nom|nombre)$|scien|taxo|common|vernac|english|latin|speci[eo]|espèce|bird"
    r"|plant|animal|organism|^spp?(code|name)"
)


def _mostly_latin(words: list[str]) -> bool:
    names = set(words) - {""}
    return 2 * sum(looks_latin(" ".join(name.split()[:2])) for name in names) > len(names)


def unlabelled_column(table: Table, others: list[str], wanted: str | None) -> str | None:
    """The one among `others` that holds the wanted species, or else scientific names."""
    if wanted is None:
        named = column_named(table, "name")
        return named if named and _mostly_latin(table.coded(named)[1]) else None
    if matches(wanted, table.columns):
        return None
    worded = {
        column: table.coded(column)[1]
        for column in others
        if is_number(wanted) or not all(map(is_number, table.head(50).cells(column).to_pylist()))
    }
    holding = [c for c, words in worded.items() if matches(wanted, {*words, *map(binomial, words)})]
    if len(holding) > 1:
        raise InputError(
            f"“{wanted}” is in the columns {listing(holding)}. Name the one that holds the species "
            "(--species-column)."
        )
    if holding:
        return holding[0]
    # Where nothing could tell species apart, the name is only a title for the results.
    for column, words in worded.items():
        names = sorted(word for word in set(words) if word and not is_number(word))
        if names and (_OF_SPECIES.search(name_key(column)) or _mostly_latin(names)):
            raise InputError(
                f"No row of “{table.label}” names “{wanted}”. Column “{column}” has "
                f"{listing(names)}. Choose one of them (--species), or say that every row is of "
                "that species (--species-column none)."
            )
    return None


def with_genus(table: Table, column: str) -> Table:
    """Epithets alone would pool Parus major with Dendrocopos major."""
    if not (genus := column_named(table, "genus(name)?")) or genus == column:
        return table
    words = set(table.coded(column)[1]) - {""}
    epithets = [w for w in words if w[0].islower() or (w.isalpha() and w.istitle())]
    if 2 * len(epithets) <= len(words):
        return table

    def whole(first: str, second: str) -> str:
        if not (first and second) or second.casefold().split()[0] == first.casefold():
            return second
        return f"{first.capitalize()} {second[0].lower()}{second[1:]}"

    names = pa.array(map(whole, table.text(genus), table.text(column)), pa.string())
    return table.extended({column: lambda: names})
