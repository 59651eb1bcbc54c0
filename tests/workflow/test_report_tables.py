from rangecast.report.page import table_of


def test_scores_line_up_and_a_small_share_is_never_none():
    columns = {
        "AUC": (0.69, 0.7, 0.696),
        "p": (0.5, 1e-5, 0.25),
        "Share extrapolated": (0.47, 2e-4, 0),
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    assert table_of("", "", rows).rows == [
        ["0.690", "0.5", "47.0%"],
        ["0.700", "1e-05", "under 0.1%"],
        ["0.696", "0.25", "0.0%"],
    ]
