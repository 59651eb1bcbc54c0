"""The published layers that can be fetched."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from rangecast.errors import listing
from rangecast.intake.names import matches
from rangecast.intake.options import Name
from rangecast.sdm.options import OneOf, Option, Settings

_QUARTERS = [f"of the {one} quarter" for one in ("wettest", "driest", "warmest", "coldest")]
_BIOCLIM = (
    "Annual mean temperature", "Mean daily temperature range", "Isothermality",
    "Temperature seasonality", "Maximum temperature of the warmest month",
    "Minimum temperature of the coldest month", "Annual temperature range",
    *(f"Mean temperature {quarter}" for quarter in _QUARTERS), "Annual precipitation",
    "Precipitation of the wettest month", "Precipitation of the driest month",
    "Precipitation seasonality", *(f"Precipitation {quarter}" for quarter in _QUARTERS),
)  # fmt: skip
BIO = {f"bio{number}": label for number, label in enumerate(_BIOCLIM, 1)}
COVER = (
    "needleleaf_trees", "evergreen_broadleaf_trees", "deciduous_broadleaf_trees", "mixed_trees",
    "shrubs", "herbaceous", "cultivated", "regularly_flooded", "urban", "snow_and_ice", "barren",
    "open_water",
)  # fmt: skip
# With the years of each one's baseline.
OCEAN = {
    "thetao": ("Temperature", "2000_2019"),
    "so": ("Salinity", "2000_2019"),
    "chl": ("Chlorophyll", "2000_2018"),
    "o2": ("Dissolved oxygen", "2000_2018"),
    "ph": ("pH", "2000_2018"),
    "phyc": ("Phytoplankton", "2000_2020"),
}
_STATISTICS = {"mean": "mean", "min": "minimum", "max": "maximum", "range": "range"}


class Collection(BaseModel):
    id: str
    label: str
    help: str
    licence: str
    citation: str
    variables: dict[str, str] = Field(description="Their labels, by name.")
    default_variables: list[str]
    resolutions: dict[str, float] = Field(description="In degrees, from the coarsest.")
    depths: list[str] = []
    models: list[str] = []
    pathways: list[str] = []
    periods: list[str] = []


COLLECTIONS = {
    one.id: one
    for one in (
        Collection(
            id="worldclim",
            label="WorldClim 2.1",
            help="Climate on land, 1970–2000, and elevation.",
            licence="Non-commercial use only. Redistribution needs permission.",
            citation="Fick & Hijmans 2017, https://doi.org/10.1002/joc.5086",
            variables=BIO | {"elevation": "Elevation"},
            default_variables=list(BIO),
            resolutions={"10m": 1 / 6, "5m": 1 / 12, "2.5m": 1 / 24, "30s": 1 / 120},
            models=[
                "ACCESS-CM2", "BCC-CSM2-MR", "CMCC-ESM2", "EC-Earth3-Veg", "FIO-ESM-2-0",
                "GFDL-ESM4", "GISS-E2-1-G", "HadGEM3-GC31-LL", "INM-CM5-0", "IPSL-CM6A-LR",
                "MIROC6", "MPI-ESM1-2-HR", "MRI-ESM2-0", "UKESM1-0-LL",
            ],
            pathways=["ssp126", "ssp245", "ssp370", "ssp585"],
            periods=["2021-2040", "2041-2060", "2061-2080", "2081-2100"],
        ),
        Collection(
            id="chelsa",
            label="CHELSA 2.1",
            help="Climate at 1 km, 1981–2010, made for mountains.",
            licence="Believed to be CC0. Check its terms before you pass it on.",
            citation="Karger et al. 2017, https://doi.org/10.1038/sdata.2017.122",
            variables=BIO,
            default_variables=["bio1", "bio4", "bio5", "bio6", "bio12", "bio15", "bio17"],
            resolutions={"30s": 1 / 120},
            models=["GFDL-ESM4", "IPSL-CM6A-LR", "MPI-ESM1-2-HR", "MRI-ESM2-0", "UKESM1-0-LL"],
            pathways=["ssp126", "ssp370", "ssp585"],
            periods=["2011-2040", "2041-2070", "2071-2100"],
        ),
        Collection(
            id="earthenv",
            label="EarthEnv land cover",
            help="The per cent of each 1 km cell under twelve kinds of cover.",
            licence="Not confirmed. Check its terms before commercial use or passing it on.",
            citation="Tuanmu & Jetz 2014",
            variables={name: name.replace("_", " ").capitalize() for name in COVER},
            default_variables=list(COVER),
            resolutions={"30s": 1 / 120},
        ),
        Collection(
            id="bio-oracle",
            label="Bio-ORACLE 3",
            help="The sea in the decade from 2010, at the surface or the bottom.",
            licence="Not confirmed. Check its terms before commercial use or passing it on.",
            citation="Bio-ORACLE v3, https://www.bio-oracle.org",
            variables={
                f"{name}_{short}": f"{label}, {statistic}"
                for name, (label, _) in OCEAN.items()
                for short, statistic in _STATISTICS.items()
            },
            default_variables=["thetao_range", *(f"{name}_mean" for name in list(OCEAN)[:5])],
            resolutions={"0.25": 0.25, "0.1": 0.1, "0.05": 0.05},
            depths=["depthsurf", "depthmean", "depthmax"],
            pathways=["ssp119", "ssp126", "ssp245", "ssp370", "ssp460", "ssp585"],
            periods=[str(decade) for decade in range(2020, 2100, 10)],
        ),
    )
}  # fmt: skip
_OPTIONS = {one.id: Option(one.label, one.help) for one in COLLECTIONS.values()}


class LayerOrder(Settings):
    """Published layers to fetch. A future needs its pathway and period, and on land its model."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"collection": "worldclim", "resolution": "10m"}]}
    )
    collection: Annotated[str, OneOf(_OPTIONS)]
    variables: list[Name] | None = Field(None, min_length=1, max_length=100)
    resolution: Name | None = Field(None, description="By default the finest that suits the area.")
    depth: Name | None = Field(None, description="At sea. By default the surface.")
    model: Name | None = None
    pathway: Name | None = None
    period: Name | None = None

    @model_validator(mode="after")
    def _on_offer(self) -> Self:
        offer = COLLECTIONS[self.collection]
        asked = [("variable", name, offer.variables) for name in self.variables or []]
        for part in ("resolution", "depth", "model", "pathway", "period"):
            asked.append((part, getattr(self, part), getattr(offer, f"{part}s")))
        for part, name, offered in asked:
            if name and name not in offered and not (part == "variable" and matches(name, offered)):
                raise ValueError(
                    f"{offer.label} has no {part} “{name}”; it has {listing(offered, 30) or 'none'}"
                )
        needed = ["model"] * bool(offer.models) + ["pathway", "period"]
        if self.scenario and (missing := [part for part in needed if not getattr(self, part)]):
            raise ValueError(f"a future needs its {' and '.join(missing)}")
        if self.scenario and "elevation" in self.names:
            raise ValueError("elevation has no future; use the present one")
        return self

    @property
    def names(self) -> list[str]:
        offer = COLLECTIONS[self.collection]
        wanted = self.variables or offer.default_variables
        return list(dict.fromkeys(matches(name, offer.variables)[0] for name in wanted))

    @property
    def scenario(self) -> str | None:
        return " ".join(filter(None, (self.model, self.pathway, self.period))) or None
