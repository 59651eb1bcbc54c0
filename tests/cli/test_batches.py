import json
import os
import signal

import pandas as pd
import pytest

from rangecast.cli import reporting, run_jobs
from tests.support.atlas import MODELLED, RARE, SPEC, widened, write_atlas
from tests.support.commands import rangecast
from tests.support.rasters import read_raster


@pytest.fixture
def atlas(tmp_path, monkeypatch):
    # Reports have their own tests, and would take longer than these models.
    monkeypatch.setattr(reporting, "after_run", lambda result: None)
    records, layers = write_atlas(tmp_path)
    (tmp_path / "spec.json").write_text(json.dumps(SPEC))
    options = [word for layer in layers for word in ("--layers", layer)]
    return records, (*options, "--spec", tmp_path / "spec.json")


@pytest.mark.slow
def test_a_batch_gives_each_species_its_own_map_and_leads_to_priorities(atlas, tmp_path):
    (records, options), out = atlas, tmp_path / "out"
    rangecast("run", records, *options, "--out", out, "--threads", 2)
    status = pd.read_csv(out / "status.csv")
    assert status.species.tolist() == ["<b>x</b>", "'=1+1", "Parus major", RARE]
    assert status.status.tolist() == ["succeeded"] * 3 + ["failed"]
    assert "2 usable presences" in status.reason[3]
    assert set(status.for_sites[:3]) <= {"Suitable", "Use with caution", "Not suitable"}
    rangecast("run", records, *options, "--out", tmp_path / "one", "--species", MODELLED[2])
    alone, within = (
        read_raster(folder / "suitability.tif")
        for folder in (tmp_path / "one", out / "parus-major")
    )
    assert (alone == within).all()

    assert "leaves out 1 species" in rangecast("richness", out).stderr
    ranges = [read_raster(out / folder / "range.tif") for folder in status.result[:3]]
    assert (read_raster(out / "richness/richness.tif") == sum(ranges)).all()
    said = rangecast("priorities", out, "--most-units", 100, "--target", 0.2).stdout
    assert "20% of the range of each of 3 species" in said


def test_no_kind_of_failure_stops_another_species(atlas, tmp_path, monkeypatch):
    names = ["Avis mortua", "Avis vitiosa", "Parus major", RARE]
    records, out, run_one = widened(atlas[0], names), tmp_path / "out", run_jobs.run_one

    def failing(origins, tally, inputs, spec, *rest):
        if spec.records.species == names[0]:
            os.kill(os.getpid(), signal.SIGKILL)
        if spec.records.species == names[1]:
            raise ZeroDivisionError
        run_one(origins, tally, inputs, spec, *rest)

    monkeypatch.setattr(run_jobs, "run_one", failing)
    # What an earlier batch left of a species that now fails must not count.
    (out / "avis-mortua").mkdir(parents=True)
    (out / "avis-mortua/summary.json").write_text("{}")
    said = rangecast("run", records, *atlas[1], "--out", out, "--threads", 1)
    assert "1 of 4 species modelled, 3 failed" in said.stdout
    reasons = pd.read_csv(out / "status.csv").reason.fillna("")
    for reason, words in zip(reasons, ("stopped", "ZeroDivision", "", "2 usable"), strict=True):
        assert words in reason
    assert "Of 1 species" in rangecast("richness", out).stdout


def test_the_users_own_files_and_bad_requests_are_refused(atlas, tmp_path):
    (tmp_path / "status.csv").write_text("mine")
    assert "in the way" in rangecast("run", atlas[0], *atlas[1], "--out", tmp_path, status=2).stderr
    assert (tmp_path / "status.csv").read_text() == "mine"
    assert "neither a batch nor a result" in rangecast("richness", tmp_path, status=2).stderr
    assert "target" in rangecast("priorities", tmp_path, "--target", 30, status=2).stderr
