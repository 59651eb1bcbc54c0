"""Importing a large GBIF download, beside pandas merely parsing it, and drawing its points."""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import DATA, heading, measure, row
from devtools.client import Client
from devtools.deployment import RANGECAST, Deployment

SAMPLE = DATA / "files/gbif_simple/0009886-250127130748423.csv"
PARSE = "import sys, pandas; pandas.read_csv(sys.argv[1], sep='\\t', quoting=3, low_memory=False)"
# pandas needs several GB for each million rows.
MOST_FOR_PANDAS = 2_000_000


def write_download(path: Path, rows: int) -> None:
    """The sample's rows over and over, each with its own id, date and place in 3,000 clusters."""
    header, *lines = (line.split("\t") for line in SAMPLE.read_text("utf-8").splitlines())
    varied = ("gbifID", "occurrenceID", "decimalLatitude", "decimalLongitude", "eventDate")
    patterns = [
        "\t".join(
            f"{{{varied.index(name)}}}"
            if name in varied
            else cell.replace("{", "(").replace("}", ")")
            for name, cell in zip(header, line, strict=True)
        )
        + "\n"
        for line in lines
    ]
    random = np.random.default_rng(0)
    centres = random.uniform([37, -8], [60, 30], (3000, 2))
    with path.open("w", encoding="utf-8") as file:
        file.write("\t".join(header) + "\n")
        for start in range(0, rows, 100_000):
            places = random.choice(centres, 100_000) + random.normal(0, 0.2, (100_000, 2))
            days = (np.datetime64("1990-01-01") + random.integers(0, 12_000, 100_000)).astype(str)
            for index, (place, day) in enumerate(zip(places.round(5).tolist(), days, strict=True)):
                key = start + index
                file.write(patterns[key % len(patterns)].format(key, f"urn:{key:x}", *place, day))


def _over_rest(file: Path, folder: Path) -> tuple[float, float, float, float, float]:
    """Seconds for the upload, the first tile and a preview; ms for the median and worst tile."""
    server = Deployment(folder).start()
    try:
        client, marks = Client(server.url, server.token()), [time.perf_counter()]
        client.timeout = 1200
        project = client.project(file)
        marks.append(time.perf_counter())
        tiles = f"/datasets/{client.ok('GET', f'{project}/datasets')['items'][0]['id']}/tiles"
        for z in (3, *range(2, 13)):
            for step in range(1 if len(marks) == 2 else 3):
                client.get(
                    f"{tiles}/{z}/{int(0.51 * 2**z) + step - 1}/{int(0.35 * 2**z)}.mvt"
                ).raise_for_status()
                marks.append(time.perf_counter())
        client.ok("POST", f"{project}/previews", json={})
        upload, first, *others, preview = np.diff([*marks, time.perf_counter()])
        return upload, first, preview, 1000 * float(np.median(others)), 1000 * max(others)
    finally:
        server.stop()


def main() -> None:
    heading(
        "Rows",
        "File",
        "pandas",
        "`inspect`",
        "Ratio",
        "Upload",
        "First tile",
        "Tiles: median, worst",
        "Preview",
    )
    for rows in (100_000, 1_000_000, 10_000_000):
        with TemporaryDirectory() as scratch:
            write_download(file := Path(scratch, "download.csv"), rows)
            peer = measure(sys.executable, "-c", PARSE, file) if rows <= MOST_FOR_PANDAS else None
            ours = measure(*RANGECAST, "inspect", file)
            upload, first, preview, median, worst = _over_rest(file, Path(scratch, "server"))
            costs = [
                f"{one.seconds:.1f} s, {one.peak_bytes / 1e9:.2f} GB" if one else ""
                for one in (peer, ours)
            ]
            ratio = f"{ours.seconds / peer.seconds:.2f}×" if peer else ""
            size = f"{file.stat().st_size / 1e9:.2f} GB"
            times = (
                f"{upload:.1f} s",
                f"{first:.1f} s",
                f"{median:.0f}, {worst:.0f} ms",
                f"{preview:.1f} s",
            )
            row(f"{rows:,}", size, *costs, ratio, *times)
