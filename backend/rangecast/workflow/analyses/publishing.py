"""Replacing an earlier analysis in a folder that may hold the user's own files too."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rangecast.errors import InputError
from rangecast.workflow.analyses.products import MANIFEST, Product
from rangecast.workflow.gis.gis_styles import remove_style, styles_of_files, write_styles

# A GIS stores statistics and overviews in these, and would show them for a new map.
SIDECARS = (".aux.xml", ".ovr")


def files_of(folder: Path) -> list[Path]:
    """What the analysis in this folder wrote, if there is one. Its manifest comes last."""
    if (product := Product.found_in(folder)) is None:
        return []
    paths = (folder / name for name in product.files)
    inside = [path for path in paths if path.resolve().is_relative_to(folder.resolve())]
    return [*inside, folder / MANIFEST]


def remove_file(path: Path) -> None:
    for suffix in ("", *SIDECARS):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    if path.suffix == ".tif":
        remove_style(path)


def remove_product(folder: Path) -> None:
    for path in files_of(folder):
        remove_file(path)
        with suppress(OSError):
            path.parent.rmdir()


def move_product(draft: Path, out: Path) -> None:
    new = {out / path.relative_to(draft): path for path in files_of(draft)}
    _refuse_foreign(new, files_of(out))
    remove_product(out)
    for target, path in new.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
    if new and (product := Product.found_in(out)):
        write_styles(out, styles_of_files(product.maps, product.files))


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield a folder to work in. `out` changes only once that has succeeded."""
    existed = out.exists()
    _refuse_foreign([out / MANIFEST], files_of(out))
    out.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(dir=out, prefix=".working-") as scratch:
            yield Path(scratch)
            move_product(Path(scratch), out)
    except BaseException:
        if not existed:
            with suppress(OSError):
                out.rmdir()
        raise


def _refuse_foreign(targets: Iterable[Path], earlier: list[Path]) -> None:
    ours = [path for path in earlier if path.exists()]
    for target in targets:
        blocked = target.parent.exists() and not target.parent.is_dir()
        if blocked or (target.exists() and not any(target.samefile(path) for path in ours)):
            raise InputError(
                f"“{target.parent if blocked else target}” is in the way, and no earlier "
                "analysis wrote it. Move it, or choose another folder (--out)."
            )
