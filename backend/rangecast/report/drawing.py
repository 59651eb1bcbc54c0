"""Charts as SVG, drawn by vl-convert."""

import json
import os
import re
import subprocess
import sys
from functools import cache
from typing import Any

from rangecast.report.charts import Chart

_CONFIG = {
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "aria": False,
    # Room for labels in a wider font than that which they were measured in.
    "padding": {"left": 14, "top": 3, "right": 6, "bottom": 3},
    "view": {"stroke": None},
    "axis": {"titleFontWeight": 400, "gridColor": "#eceff1", "labelLimit": 130},
    "axisQuantitative": {"tickCount": 5, "labelOverlap": "greedy", "labelSeparation": 8},
}
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def chart_svg(chart: Chart, width: int) -> str:
    """`width` is in pixels, with the axes."""
    fitted = {"width": width, "autosize": {"type": "fit-x", "contains": "padding"}}
    spec = chart.vega_lite | fitted | {"data": {"values": chart.rows}, "config": _CONFIG}
    if _first_to_draw() == os.getpid():
        return _svg(spec)
    # vl-convert's thread does not survive a fork, and would be waited for without end.
    again = [sys.executable, "-m", __name__]
    done = subprocess.run(again, input=json.dumps(spec).encode(), capture_output=True, check=True)
    return done.stdout.decode()


@cache
def _first_to_draw() -> int:
    return os.getpid()


def _svg(spec: dict[str, Any]) -> str:
    import vl_convert

    return _NOT_IN_XML.sub("", vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))


if __name__ == "__main__":
    sys.stdout.buffer.write(_svg(json.load(sys.stdin)).encode())
