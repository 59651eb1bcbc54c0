"""Each page of docs/studies runs as written. Its results are recomputed by other means."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from pyproj import Geod
from scipy.spatial.distance import pdist
from scipy.special import logit
from scipy.stats import entropy, norm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from tests.support.commands import rangecast
from tests.support.pages import DOCS, blocks_of
from tests.support.rasters import read_raster, sample_raster

pytestmark = pytest.mark.slow
STUDIES = DOCS / "studies"
WGS84 = Geod(ellps="WGS84")


class Page:
    def __init__(self, path):
        self.text = " ".join(path.read_text("utf-8").split())
        lines = blocks_of(path, "sh")[0].splitlines()
        self.commands = [shlex.split(line)[1:] for line in lines]
        self.printed = "".join(rangecast(*command).stdout for command in self.commands)

    def quotes(self, words, *values, **tolerance):
        """The figures that stand where `words` has a #. Processors differ a little."""
        found = re.search(re.escape(words).replace(r"\#", r"([\d,.]*\d)"), self.text)
        stated = [float(one.replace(",", "")) for one in found.groups()]
        assert stated == pytest.approx(values, **(tolerance or {"abs": 0.015})), words


@pytest.fixture
def follow(shared, tmp_path, monkeypatch):
    for folder in (shared / "data").iterdir():
        (tmp_path / folder.name).symlink_to(folder)
    for spec in STUDIES.glob("*.json"):
        shutil.copy(spec, tmp_path)
    monkeypatch.chdir(tmp_path)
    return lambda name: Page(STUDIES / name)


def document(path):
    return json.loads(Path(path).read_text("utf-8"))


def tables(result):
    found = document(f"{result}/details.json")["tables"]
    return {one["title"]: pd.DataFrame(one["rows"]) for one in found}


def scores(result):
    return {one["metric"]: one for one in document(f"{result}/assessment.json")["scores"]}


def held_out_auc(result):
    """By scikit-learn, and the same as the run's."""
    parts = [part for _, part in pd.read_csv(f"{result}/sites.csv").groupby("held_out_part")]
    each = [roc_auc_score(one.presence, one.held_out_prediction) for one in parts]
    auc = np.average(each, weights=[one.presence.sum() for one in parts])
    assert document(f"{result}/summary.json")["performance"]["auc"] == pytest.approx(auc, abs=1e-3)
    return auc


def blocks_are_whole(result):
    """Returns the blocks' km²."""
    sites = pd.read_csv(f"{result}/sites.csv")
    blocks = [
        shapely.geometry.shape(one["geometry"])
        for one in document(f"{result}/blocks.geojson")["features"]
    ]
    inside = [
        shapely.contains_xy(one.buffer(-0.01), sites.longitude, sites.latitude) for one in blocks
    ]
    assert np.any(inside, axis=0).mean() > 0.95
    assert max(sites.held_out_part[rows].nunique() for rows in inside) == 1
    return [abs(WGS84.geometry_area_perimeter(one)[0]) / 1e6 for one in blocks]


def test_boosted_trees(follow):
    page = follow("boosted-trees.md")
    page.quotes("held-out AUC is #", held_out_auc("trees"))
    assert blocks_are_whole("trees")[0] == pytest.approx(250**2, rel=0.01)
    assert "Learning rate" in page.printed

    explained = document("trees/explanation.json")
    ranked = [
        sorted(one["values"], key=one["values"].get)[:-3:-1] for one in explained["importance"]
    ]
    assert ranked == [["bio_5", "bio_12"]] * 3

    # Partial dependence by its definition: the mean prediction with one column replaced.
    sites, curve = pd.read_csv("trees/sites.csv"), explained["curves"][0]
    layers = {one.stem: one for one in Path("australia/layers").glob("*.tif")}
    rows = pd.DataFrame(
        {name: sample_raster(one, sites.x, sites.y) for name, one in layers.items()}
    )
    # The grid is of training values, rounded, and a split can lie within that rounding.
    grid = [rows.bio_5[(rows.bio_5 - value).abs().idxmin()] for value in curve["values"]]
    pd.concat(rows.assign(bio_5=value) for value in grid).to_csv("rows.csv")
    rangecast(
        "predict", "trees/model.zip", "--table", "rows.csv", "--out", "out.csv", "--trust-units"
    )
    means = pd.read_csv("out.csv").prediction.to_numpy().reshape(-1, len(rows)).mean(axis=1)
    assert curve["partial_dependence"] == pytest.approx(means, abs=0.025)
    assert np.ptp(means) > 0.2

    assert sample_raster("trees/applicability.tif", sites.x, sites.y).all()
    applicable = read_raster("trees/applicability.tif")
    assert (np.isfinite(read_raster("applicable.tif")) == (applicable == 1)).all()
    outside = (applicable == 0).sum() / (applicable <= 1).sum()
    page.quotes("#% of the continent", 100 * outside, abs=4)

    odmap = pd.read_csv("trees/odmap.csv").set_index("element")["Value"]
    assert "250 km spatial blocks" in odmap["Validation data"]
    assert "Partial dependence" in Path("trees/report.html").read_text("utf-8")


def test_naive_bayes_against_bioclim(follow):
    page = follow("naive-bayes.md")
    assert "Model: BIOCLIM, instead of Naive Bayes" in page.printed
    assert "cannot be ranked" not in page.printed
    mcc = [scores(one)["mcc"]["test"] for one in ("bayes", "envelope")]
    page.quotes("MCC is # for naive Bayes and # for BIOCLIM", *mcc)

    sites = pd.read_csv("bayes/sites.csv")
    seen, drawn = sites[sites.presence == 1], sites[sites.presence == 0]
    assert len(drawn) == 2 * len(seen)
    pairs = np.broadcast_arrays(*drawn[["x", "y"]].to_numpy().T[:, :, None], seen.x, seen.y)
    km = WGS84.inv(*pairs)[2].min(axis=1) / 1000
    assert km.min() >= 19.9

    def values(result):
        path = tables(result)["Variable selection"]
        kept = path.Variable[path.Outcome == "Kept"]
        assert 0 < len(kept) < 4 or result == "envelope"
        return pd.DataFrame(
            {n: sample_raster(f"lacerta/present/{n}.tif", sites.x, sites.y) for n in kept}
        )

    # Both learners from their definitions.
    rows = values("envelope")
    own = rows[sites.presence == 1].to_numpy()[:, None]
    rank = (own < rows.to_numpy()).mean(axis=0) + (own == rows.to_numpy()).mean(axis=0) / 2
    envelope = 2 * np.minimum(rank, 1 - rank).min(axis=1)
    assert pd.read_csv("envelope/sites.csv").prediction.to_numpy() == pytest.approx(
        envelope, abs=1e-5
    )

    def log_density(rows, group):
        mean = np.average(rows.loc[group.index], axis=0, weights=group.weight)
        variance = np.average((rows.loc[group.index] - mean) ** 2, axis=0, weights=group.weight)
        return norm.logpdf(rows, mean, np.sqrt(variance)).sum(axis=1)

    rows, moderate = values("bayes"), sites.prediction.between(0.01, 0.99)
    ratio = log_density(rows, seen) - log_density(rows, drawn)
    prior = logit(sites.prediction[moderate]) - ratio[moderate]
    assert np.ptp(prior) < 0.05
    assert re.search(r"Chosen +MCC +Standard error +Prior +Threshold", page.printed)

    now = read_raster("bayes/suitability.tif").astype(float)
    mapped, moderate = np.isfinite(now), (now > 0.01) & (now < 0.99)
    bits = entropy([now[mapped], 1 - now[mapped]], base=2)
    assert read_raster("bayes/uncertainty/entropy.tif")[mapped] == pytest.approx(bits, abs=1e-3)
    for name in ("standard_deviation", "interquartile_range"):
        spread = read_raster(f"bayes/uncertainty/{name}.tif")
        assert spread[moderate].mean() > spread[now < 0.01].mean() > 0
    added = sum(read_raster(one) for one in Path("bayes/shapley").glob("[1-9]_*.tif"))
    assert np.ptp((logit(now) - added)[moderate]) < 0.01
    assert Path("bayes/shapley/most_decisive.tif").exists()

    with rasterio.open("bayes/scenarios/2090/change.tif") as file:
        change, (width, height), top = file.read(1), file.res, file.bounds.top
    tops = top - height * np.arange(len(change))
    cells = (shapely.box(0, north - height, width, north) for north in tops)
    km2 = np.array([[abs(WGS84.geometry_area_perimeter(one)[0]) / 1e6] for one in cells])
    later, cut = (
        read_raster("bayes/scenarios/2090/suitability.tif"),
        document("bayes/summary.json")["threshold"],
    )
    lost, gained = (now >= cut) & (later < cut), (now < cut) & (later >= cut)
    assert ((change == 1) == lost).all()
    assert ((change == 3) == gained).all()
    [future] = document("bayes/scenarios/analysis.json")["scenarios"]
    stated = [future["change"][name]["km2"] for name in ("loss", "gain")]
    assert stated == pytest.approx([(km2 * lost).sum(), (km2 * gained).sum()], rel=1e-3)
    page.quotes("loses # km² of its Iberian range, and gains # km²", *stated, rel=0.05)
    page.quotes("#% of the future range", 100 * future["range"]["extrapolated"], abs=2)

    assert set(values("bayes")) == {"bio13", "bio15"}
    spec = document("naive-bayes.json")
    spec["validation"]["assignment"] = "neighbours"
    Path("naive-bayes.json").write_text(json.dumps(spec))
    rangecast(*page.commands[0])
    assert set(values("bayes")) == {"bio05"}
    [future] = document("bayes/scenarios/analysis.json")["scenarios"]
    page.quotes("#% of the range goes", -future["change"]["percent"], abs=3)


def test_hexagons(follow):
    page = follow("hexagons.md")
    page.quotes("AUC is # in bands and # when balanced", *map(held_out_auc, ("bands", "balanced")))
    assert re.findall(".*instead of.*", page.printed) == [
        "  Validation → Balance: On, instead of Off"
    ]
    assert "cannot be ranked" in page.printed

    imbalance = []
    for result in ("bands", "balanced"):
        assert blocks_are_whole(result)[0] == pytest.approx(250**2 * 3**0.5 / 2, rel=0.01)
        folds = pd.read_csv(f"{result}/sites.csv").groupby("held_out_part")
        imbalance.append(np.ptp(folds.presence.mean()))
    assert imbalance[1] < imbalance[0] / 3
    assert (
        pd.read_csv("bands/sites.csv")
        .groupby("held_out_part")
        .latitude.mean()
        .is_monotonic_increasing
    )

    p, own = pd.read_csv("australia/species.csv").occ.mean(), scores("balanced")
    [shown] = re.findall(r"^ Accuracy +(.+)", page.printed, re.MULTILINE)
    accuracy = [own["accuracy"]["test"], 0.5, p**2 + (1 - p) ** 2, p, 1 - p]
    assert [float(one) for one in shown.split()] == pytest.approx(accuracy, abs=1e-4)
    page.quotes(
        "MCC is #, where a guess scores #", own["mcc"]["test"], own["mcc"]["baselines"]["no_skill"]
    )
    page.quotes("an F1 of #", 2 * p / (1 + p))


def test_glm(follow):
    page = follow("glm.md")
    sites, found = pd.read_csv("yellowhammer/sites.csv"), tables("yellowhammer")
    # The national grid's metres are within 0.1% of true ones.
    assert pdist(sites[["x", "y"]]).min() > 19_980
    with rasterio.open("uk_birds/bioclim_current.tif") as file:
        rows = pd.DataFrame(
            file.sample(sites[["x", "y"]].to_numpy()), columns=file.descriptions
        ).astype(float)
    names = list(rows)
    rows = rows.join((rows**2).rename(columns="I({}^2)".format))

    def fit(terms):
        """The slopes, and the deviance."""
        own = rows[list(terms)]
        scaled = (own - own.mean()) / own.std()
        model = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-10)
        chance = model.fit(scaled, sites.presence).predict_proba(scaled)
        return model.coef_[0] / own.std(), 2 * log_loss(sites.presence, chance, normalize=False)

    def aic(terms):
        return fit(terms)[1] + 2 * (len(terms) + 1)

    kept, rho = [], rows[names].corr("spearman").abs()
    for name in sorted(names, key=lambda one: aic([one, f"I({one}^2)"])):
        if all(rho[name][other] < 0.7 for other in kept):
            kept.append(name)
    assert list(found["Variable selection"].query("Outcome == 'Kept'").Variable) == kept

    terms = scope = {term for name in kept for term in (name, f"I({name}^2)")}
    while (best := min([terms, *(terms ^ {one} for one in scope)], key=aic)) != terms:
        terms = best
    slopes, deviance = fit(terms)
    estimates = found["Coefficients"].set_index("Term").Estimate.drop("(Intercept)")
    assert estimates.to_dict() == pytest.approx(slopes.to_dict(), rel=1e-3)
    d2 = 1 - deviance / (2 * len(sites) * entropy(sites.presence.value_counts()))
    assert found["Deviance"]["D²"].iloc[-1] == pytest.approx(d2, abs=1e-4)
    page.quotes(
        "leaves # squares, and select07 keeps # of the #", len(sites), len(kept), len(names)
    )
    page.quotes("a D² of #", d2)
    page.quotes("held-out AUC is #", held_out_auc("yellowhammer"))


def test_integrated(follow):
    page = follow("integrated.md")
    assert re.search(r"Atlas +presence-only .*\n Routes +counts", page.printed)
    [composite] = re.findall(r"^ Composite +(.+)", page.printed, re.MULTILINE)
    auc, *_, rmse, _, _, _ = map(float, composite.split())
    page.quotes("composite AUC is #", auc)
    page.quotes("RMSE is # birds", rmse, rel=0.1)
    assert "sources disagree" in page.printed
    assert (tables("warbler")["Effects"].query("~Term.str.contains('Intercept')")["2.5%"] > 0).all()

    for name in ("suitability", "expected"):
        low, middle, high = (
            read_raster(f"warbler/{name}{end}.tif") for end in ("_low", "", "_high")
        )
        mapped = np.isfinite(middle)
        assert ((low <= middle) & (middle <= high))[mapped].all()
        assert (low < high)[mapped].mean() > 0.9

    # The model never saw where the atlas looked in vain.
    atlas = pd.read_csv("setophaga/bba.csv")
    atlas["map"] = sample_raster("warbler/suitability.tif", atlas.lon, atlas.lat)
    auc = roc_auc_score(*atlas.dropna()[["NPres", "map"]].to_numpy().T)
    page.quotes("the map's AUC is only #", auc)
