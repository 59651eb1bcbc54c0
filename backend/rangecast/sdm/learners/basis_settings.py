"""Settings that several basis-function learners have."""

from typing import Annotated

from pydantic import Field

Clamp = Annotated[
    bool,
    Field(
        title="Clamp",
        description="Beyond a predictor's training range, keep its response as at the edge.",
    ),
]
