"""Where the services are. Only an administrator sets this; no request can."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from rangecast.errors import InputError

Address = Annotated[
    str, Field(pattern=r"^https?://\S+$"), AfterValidator(lambda url: url.rstrip("/"))
]


class ServiceSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="RANGECAST_", env_ignore_empty=True)

    data_dir: Path = Field(
        Path("~/.rangecast"),
        description="Uploads, results and downloaded layers. All hosts of a lab share it.",
    )
    offline: bool = Field(False, description="Makes no request to any outside service.")
    contact: str | None = Field(
        None,
        pattern=r"^[!-~]+$",
        description="An e-mail address or URL sent to services, as GBIF asks.",
    )
    gbif_username: str | None = Field(
        None, description="A GBIF account, for downloads of over 10,000 records, with a DOI."
    )
    gbif_password: SecretStr | None = Field(None, description="Its password.")
    gbif_url: Address = Field("https://api.gbif.org", description="GBIF's API.")
    obis_url: Address = Field("https://api.obis.org/v3", description="OBIS's API.")
    worldclim_url: Address = Field("https://geodata.ucdavis.edu", description="WorldClim's host.")
    chelsa_url: Address = Field(
        "https://os.unil.cloud.switch.ch/chelsa02/chelsa/global/bioclim",
        description="CHELSA's bioclim folder, or its older root that ends in `climatologies`.",
    )
    earthenv_url: Address = Field(
        "https://data.earthenv.org/consensus_landcover/with_DISCover",
        description="EarthEnv's land cover.",
    )
    bio_oracle_url: Address = Field(
        "https://erddap.bio-oracle.org/erddap", description="Bio-ORACLE's ERDDAP server."
    )
    natural_earth_url: Address = Field(
        "https://raw.githubusercontent.com/nvkelso/natural-earth-vector/master/geojson",
        description="Natural Earth's GeoJSON files, for provinces.",
    )
    service_wait_seconds: float = Field(
        5, ge=0, description="Before a failed request to a service is first tried again."
    )

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().resolve()

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """Flags that were given win over the environment."""
        try:
            return cls(**{name: flag for name, flag in flags.items() if flag is not None})
        except ValidationError as invalid:
            # Not the value itself, which may hold a password.
            error = invalid.errors()[0]
            raise InputError(f"RANGECAST_{str(error['loc'][0]).upper()}: {error['msg']}.") from None
