"""Writing several maps in one pass over a stack."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import NDArray
from rasterio.windows import Window

from rangecast.geo.cog import CellType, cog_writer
from rangecast.geo.stack import Patch, Stack
from rangecast.progress import Progress

Found = TypeVar("Found")
# Each map's values, by its file's name.
Values = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Band:
    description: str
    dtype: CellType = "float32"


@contextmanager
def set_writer(
    folder: Path, like: Stack, bands: Mapping[str, Band], threads: int = 1
) -> Iterator[Callable[[Window, Values], None]]:
    """Yield a function that writes one window of every map. `bands` go by their files' names."""
    with ExitStack() as files:
        writers = {
            name: files.enter_context(
                cog_writer(folder / name, like, one.description, dtype=one.dtype, threads=threads)
            )
            for name, one in bands.items()
        }

        def write(window: Window, values: Values) -> None:
            for name, writer in writers.items():
                writer(window, values[name])

        yield write


def write_set(
    folder: Path,
    stack: Stack,
    bands: Mapping[str, Band],
    work: Callable[[Patch], tuple[Values, Found]],
    threads: int,
    progress: Progress,
) -> list[Found]:
    """`work` gives a patch's maps, and something small besides, which is returned by window."""
    found = []
    with (
        set_writer(folder, stack, bands) as write,
        closing(stack.scan(work, threads=threads, progress=progress)) as patches,
    ):
        for window, (values, own) in zip(stack.windows(), patches, strict=True):
            write(window, values)
            found.append(own)
    return found
