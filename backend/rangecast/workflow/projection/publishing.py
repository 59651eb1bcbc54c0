"""Replacing an earlier projection in a folder that may hold the user's own files too."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from rangecast.errors import InputError
from rangecast.workflow.products import MANIFEST
from rangecast.workflow.projection.results import ProjectionResult


def files_of(folder: Path) -> list[Path]:
    """What the projection in this folder wrote, if there is one. Its manifest comes last."""
    try:
        result = ProjectionResult.model_validate_json((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, ValidationError):
        return []
    maps = [folder / one.file for one in result.maps]
    inside = [path for path in maps if path.resolve().parent.parent == folder.resolve()]
    return [*(path for path in inside if path.suffix == ".tif"), folder / MANIFEST]


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield a folder to project into. `out` changes only once that has succeeded."""
    earlier, existed = files_of(out), out.exists()
    _refuse_foreign([out / MANIFEST], earlier)
    out.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(dir=out, prefix=".projecting-") as scratch:
            yield Path(scratch)
            new = {out / path.relative_to(scratch): path for path in files_of(Path(scratch))}
            _refuse_foreign(new, earlier)
            for target in new:
                target.parent.mkdir(exist_ok=True)
            for target, path in new.items():
                path.replace(target)
    except BaseException:
        if not existed:
            with suppress(OSError):
                out.rmdir()
        raise
    for stale in set(earlier) - set(new):
        # Where the file system ignores case, an old name may now be a new file's.
        if stale.exists() and not any(stale.samefile(path) for path in new):
            stale.unlink()
        with suppress(OSError):
            stale.parent.rmdir()


def _refuse_foreign(targets: Iterable[Path], earlier: list[Path]) -> None:
    ours = [path for path in earlier if path.exists()]
    for target in targets:
        blocked = target.parent.exists() and not target.parent.is_dir()
        if blocked or (target.exists() and not any(target.samefile(path) for path in ours)):
            raise InputError(
                f"“{target.parent if blocked else target}” is in the way, and no earlier "
                "projection wrote it. Move it, or choose another folder (--out)."
            )
