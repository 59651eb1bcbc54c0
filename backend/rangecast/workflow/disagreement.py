"""The map of where equally good candidates would draw another range."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rangecast.arrays import Floats, take
from rangecast.geo.cog import cog_writer
from rangecast.geo.stack import Patch, Stack
from rangecast.progress import Progress
from rangecast.sdm.model import Model


def write_disagreement(
    winner: Model,
    rivals: Sequence[Model],
    stack: Stack,
    path: Path,
    threads: int,
    progress: Progress,
) -> None:
    """Each model is cut at its own threshold."""

    def dissent(patch: Patch) -> Floats:
        complete = patch.complete()
        columns, share = take(patch.values, complete), np.full(complete.shape, np.nan, np.float32)
        suitable = winner.predict(columns) >= winner.threshold
        differing = ((one.predict(columns) >= one.threshold) != suitable for one in rivals)
        share[complete] = sum(differing) / len(rivals)
        return share

    with cog_writer(path, stack, "share of rivals that disagree", threads=threads) as write:
        shares = stack.scan(dissent, threads=threads, progress=progress)
        for window, share in zip(stack.windows(), shares, strict=True):
            write(window, share)
