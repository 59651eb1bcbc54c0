import numpy as np
import pytest


@pytest.mark.parametrize("file", ["species.csv", "species_pb.csv"])
def test_australia_has_its_true_area(run, shared, file):
    folder = shared / "data/australia"
    summary, _ = run(folder / file, [folder / "layers"], validation={"holdout": "blocks"})
    assert summary.performance.auc > 0.8
    # The country covers 7.69 million km²; coastal cells add a little.
    assert summary.map.mapped_km2 == pytest.approx(7.69e6, rel=0.04)


@pytest.mark.slow
def test_the_bradypus_score_hardly_depends_on_the_seed(run, shared):
    folder = shared / "data/bradypus"
    aucs = [
        run(folder / "occurrences.csv", [folder / "layers"], seed=seed)[0].performance.auc
        for seed in range(1, 4)
    ]
    assert min(aucs) > 0.65
    assert np.std(aucs, ddof=1) < 0.02
