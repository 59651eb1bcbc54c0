"""The files of a result folder."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OutputFile:
    name: str
    media_type: str
    description: str


_GEOTIFF = "image/tiff; application=geotiff; profile=cloud-optimized"

SUITABILITY = OutputFile("suitability.tif", _GEOTIFF, "The prediction for each cell, from 0 to 1")
RANGE = OutputFile("range.tif", _GEOTIFF, "1 where the prediction reaches the threshold, else 0")
MODEL = OutputFile("model.zip", "application/zip", "The model, for `rangecast predict`")
SPEC = OutputFile("spec.json", "application/json", "Every setting, to run it again")
SITES = OutputFile("sites.csv", "text/csv", "The rows used, with folds and predictions")
BLOCKS = OutputFile("blocks.geojson", "application/geo+json", "The spatial blocks and their folds")
SUMMARY = OutputFile("summary.json", "application/json", "Counts, scores, km² and warnings")

# The summary comes last: it is published last, so its presence marks a whole result.
OUTPUTS = {file.name: file for file in (SUITABILITY, RANGE, MODEL, SPEC, SITES, BLOCKS, SUMMARY)}
