"""The benchmarks write their own parts of the docs, and nothing else."""

from benchmarks import pages
from benchmarks.targets import Comparison, Gap

MARKERS = ("headline", "machine", "trees", "trees more", "bart")


def test_a_benchmark_rewrites_only_its_parts_and_the_headline_shows_the_worst_case(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "".join(f"Prose.\n<!-- benchmark {m} -->\nold\n<!-- end -->\n" for m in MARKERS)
    )
    trees = [
        Comparison("trees", "deep", 9.99, 1, [Gap("gap", 1e-7, 1e-6)]),
        Comparison("trees", "shallow", 20, 1, [Gap("gap", 5e-7, 1e-6)]),
    ]
    pages.publish("trees", "first\n<!-- part more -->\nsecond\n", trees, tmp_path)
    assert page.read_text("utf-8").count("\nold\n") == 1
    wrong = Comparison("bart", "map", 50, 1, [Gap("gap", float("nan"), 0.02)])
    pages.publish("bart", "third", [wrong], tmp_path)

    text = page.read_text("utf-8")
    assert text.count("Prose.") == len(MARKERS)
    for marker, content in (("trees", "first"), ("trees more", "second"), ("bart", "third")):
        assert f"<!-- benchmark {marker} -->\n\n{content}\n\n<!-- end -->" in text
    assert "deep | XGBoost | 9.99 s | 1 s | **9.9×** | 10× | **no** | gap 5e-07 (1e-06) |" in text
    assert "**50×** | 2× | **no: results differ**" in text
    assert "| Shapley values | XGBoost |  |  |  | 30× | not measured |" in text
    assert (tmp_path / "ratios.svg").stat().st_size
