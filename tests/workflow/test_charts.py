from rangecast.workflow.charts.search import search_charts
from rangecast.workflow.results.model_summary import Entry, ModelSummary
from rangecast.workflow.results.summary import Summary


def test_a_part_without_an_auc_is_left_out_of_a_members_span():
    entry = Entry(
        label="GLM", whole=False, threshold=0.5, scores={"auc": 0.7}, auc_by_part=[0.8, None, 0.6]
    )
    summary = Summary.model_construct(
        model=ModelSummary.model_construct(leaderboard=[entry]), tuning=[]
    )
    (row,) = search_charts(summary)[0].rows
    assert (row["Lowest"], row["Highest"]) == (0.6, 0.8)
