"""Whether tallies are a survey's counts or sightings, and what effort they are per."""

import numpy as np
import pytest

from devtools.small_files import write_csv
from rangecast.errors import InputError
from rangecast.intake.formats.table_files import read_table
from rangecast.sdm.integrated.lattice import Lattice
from rangecast.workflow.integration.sources import read_sources
from rangecast.workflow.preparing.responses import settle_response
from rangecast.workflow.spec import Spec

SEEN = {"count": [1, 1, 2, 1, 5] * 8}
STRAY = {"count": [0, *SEEN["count"][1:]]}
ROUTES = {"count": [1, 4, 12, 6, 30] * 8}
COUNTED = {"count": [0, 1, 0, 3, 7] * 8}
SURVEY = {"present": [0, 1] * 20}
GAP = [0, *range(1, 40)]


@pytest.fixture
def read(tmp_path):
    def read(*files, apart=1, **records):
        tables = {
            str(at): read_table(
                write_csv(tmp_path / f"{at}.csv", lon=np.arange(40), lat=[at * apart] * 40, **own)
            )
            for at, own in enumerate(files)
        }
        spec = Spec(records={"also": list(tables)[1:] or None} | records)
        found, sources = read_sources(tables["0"], spec, tables.__getitem__)
        return (found, sources) if sources else settle_response(found, spec)[::2]

    return read


@pytest.mark.parametrize("files", [[SEEN], [STRAY], [ROUTES], [SEEN, {}], [STRAY, SEEN]])
def test_tallied_sightings_are_no_survey(read, files):
    assert read(*files)[1] is None


@pytest.mark.parametrize(
    ("files", "records", "kind", "note"),
    [
        ([SEEN, SURVEY], {}, "presence_only", "taken as sightings"),
        ([STRAY, COUNTED], {}, "presence_only", "taken as sightings"),
        ([ROUTES, SURVEY], {}, "counts", "taken as a survey's counts"),
        ([ROUTES, COUNTED], {}, "counts", "taken as a survey's counts"),
        ([SEEN, SURVEY], {"response_type": "counts"}, "counts", ""),
    ],
)
def test_tallies_beside_a_survey_are_a_source_of_a_stated_kind(read, files, records, kind, note):
    found, sources = read(*files, **records)
    assert sources.each[0].kind == kind
    assert note in " ".join(found.notes)


def test_a_gap_in_effort_costs_its_row_and_not_the_offset(read):
    found, modelled = read(COUNTED | {"effort": GAP})
    assert (modelled.effort_column, found.left_out) == ("effort", {"no effort": 1})
    assert read(COUNTED | {"effort": GAP}, SURVEY)[1].each[0].exposure_column == "effort"
    assert "not taken as survey effort" in read(COUNTED | {"effort": [0, 1] * 20}, {})[0].notes[0]


def test_effort_can_be_named_in_a_later_file_or_switched_off(read):
    sources = read(SURVEY, COUNTED | {"minutes": GAP}, effort_column="minutes")[1]
    assert [one.exposure_column for one in sources.each] == ["none", "minutes"]
    sources = read(SURVEY, COUNTED | {"effort": GAP}, effort_column="none")[1]
    assert [one.exposure_column for one in sources.each] == ["none", "none"]


@pytest.mark.parametrize("other", [{}, {"trap_nights": GAP}])
def test_counts_with_different_efforts_are_not_merged(read, other):
    with pytest.raises(InputError, match="record effort differently"):
        read(COUNTED | other, COUNTED | {"effort": GAP})


def test_undated_visits_to_the_same_sites_keep_their_counts(read):
    assert len(read(COUNTED, {"count": [0, 2, 0, 3, 9] * 8}, apart=0)[0]) == 80


def test_a_fine_field_along_a_transect_is_refused():
    with pytest.raises(InputError, match="too fine"):
        Lattice(np.array([[0, 0], [1000, 0.1]]), 0.01)
