"""What trees owe to each predictor."""

from collections import defaultdict
from collections.abc import Sequence

from rangecast.arrays import Floats, Ints
from rangecast.sdm.listing import Row
from rangecast.sdm.samples.features import Feature


def shares_by_predictor(
    features: Sequence[Feature], amounts: Floats | Ints, heading: str
) -> list[Row]:
    """Percentages, from the largest down, with a factor's classes summed."""
    sums: dict[str, float] = defaultdict(float)
    for feature, amount in zip(features, amounts, strict=True):
        sums[feature.factor or feature.label] += float(amount)
    total = sum(sums.values()) or 1
    return [
        {"Predictor": name, heading: round(100 * sums[name] / total, 2)}
        for name in sorted(sums, key=lambda name: -sums[name])
    ]
