"""Where the real data and reference values are. Their terms keep them out of this repository."""

import os
from pathlib import Path


def outside_data() -> Path:
    beside_checkout = Path(__file__).parents[2] / "shared"
    return Path(os.environ.get("RANGECAST_TEST_DATA") or beside_checkout).resolve()
