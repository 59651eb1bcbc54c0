"""What recipe steps learn: plain data that transforms columns, and is stored in `model.zip`."""

from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from rangecast.arrays import Columns
from rangecast.sdm.features import indicator_name


class Fill(BaseModel):
    kind: Literal["fill"] = "fill"
    values: dict[str, float]

    def apply(self, columns: Columns) -> Columns:
        return columns | {
            name: np.where(np.isnan(columns[name]), np.float32(value), columns[name])
            for name, value in self.values.items()
        }


class Drop(BaseModel):
    kind: Literal["drop"] = "drop"
    reasons: dict[str, str]

    def apply(self, columns: Columns) -> Columns:
        return {name: values for name, values in columns.items() if name not in self.reasons}


class Rescale(BaseModel):
    kind: Literal["rescale"] = "rescale"
    centre_and_scale: dict[str, tuple[float, float]]

    def apply(self, columns: Columns) -> Columns:
        return columns | {
            name: (columns[name] - np.float32(centre)) / np.float32(scale)
            for name, (centre, scale) in self.centre_and_scale.items()
        }


class Indicators(BaseModel):
    """A 0/1 column per class. A class that training never saw is 0 in all of them."""

    kind: Literal["indicators"] = "indicators"
    classes: dict[str, list[float]]

    def apply(self, columns: Columns) -> Columns:
        kept = {name: values for name, values in columns.items() if name not in self.classes}
        return kept | {
            indicator_name(name, code): (columns[name] == np.float32(code)).astype(np.float32)
            for name, codes in self.classes.items()
            for code in codes
        }


Transform = Annotated[Fill | Drop | Rescale | Indicators, Field(discriminator="kind")]
