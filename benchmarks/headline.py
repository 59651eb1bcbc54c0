"""The table and chart of every ratio beside its target."""

from pathlib import Path

from benchmarks.targets import TARGETS, Comparison, times

COLUMNS = "Work", "Against", "Its time", "Rangecast", "Ratio", "Target", "Met", "Agreement (limit)"
MET, MISSED = "#0072b2", "#d55e00"


def _worst(compared: list[Comparison]) -> dict[str, Comparison]:
    ranked = sorted(compared, key=lambda one: (one.agrees, one.ratio), reverse=True)
    worst = {one.target: one for one in ranked}
    return {key: worst[key] for key in TARGETS if key in worst}


def _duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"


def headline_table(compared: list[Comparison]) -> str:
    """Each target's least favourable case, with the largest gaps of any of its cases."""
    rows: list[tuple[str, ...]] = [COLUMNS, ("---",) * len(COLUMNS)]
    worst = _worst(compared)
    for key, (work, peer, ratio) in TARGETS.items():
        if not (one := worst.get(key)):
            rows.append((work, peer, "", "", "", f"{ratio:g}×", "not measured", ""))
            continue
        gaps = sorted(tuple(gap) for each in compared if each.target == key for gap in each.gaps)
        largest = {name: f"{name} {size:.2g} ({limit:g})" for name, size, limit in gaps}
        rows.append(
            (
                f"{work}: {one.case}",
                peer,
                *map(_duration, (one.theirs, one.ours)),
                f"**{times(one.ratio)}**",
                f"{ratio:g}×",
                "yes" if one.met else "**no**" if one.agrees else "**no: results differ**",
                "; ".join(largest.values()),
            )
        )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def draw_chart(compared: list[Comparison], path: Path) -> None:
    """On its own white ground, so that it reads on light and dark pages."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    worst = _worst(compared)
    figure = Figure((8, 1.3 + 0.34 * len(worst)), layout="constrained", facecolor="white")
    axes = figure.subplots()
    for place, (key, one) in enumerate(worst.items()):
        cases = [each for each in compared if each.target == key]
        ratios = [each.ratio for each in cases]
        axes.plot(TARGETS[key].ratio, place, "|", color="black", markersize=16, markeredgewidth=2)
        colours = [MET if each.met else MISSED for each in cases]
        axes.scatter(ratios, [place] * len(cases), c=colours, zorder=3)
        label = times(one.ratio) + (f" to {times(max(ratios))}" if len(cases) > 1 else "")
        end = max(*ratios, TARGETS[key].ratio), place
        axes.annotate(label, end, (8, 0), textcoords="offset points", va="center")
    axes.set_yticks(range(len(worst)), [f"{TARGETS[k].work} / {TARGETS[k].peer}" for k in worst])
    ratios = [one.ratio for one in compared]
    axes.set(xscale="log", xlim=(0.8 * min(1, *ratios), 10 * max(50, *ratios)))
    axes.set(xlabel="Times as fast", ylim=(len(worst) - 0.4, -0.6))
    axes.xaxis.set_major_formatter("{x:,g}×")
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    keys = ("Target", "|", "black"), ("A case that meets it", "o", MET), ("A miss", "o", MISSED)
    marks = [Line2D([], [], label=k, marker=m, color=c, ls="", mew=2) for k, m, c in keys]
    figure.legend(handles=marks, loc="outside upper right", ncols=3, frameon=False)
    with rc_context({"svg.hashsalt": "ratios"}):
        figure.savefig(path, metadata={"Date": None})
