"""The server's settings, read from RANGECAST_* variables."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field

from rangecast.intake.services.settings import ServiceSettings
from rangecast.parallel import usable_cores

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_ANYWHERE = {"0.0.0.0", "::"}


class ServerSettings(ServiceSettings):
    database_url: str | None = Field(
        None,
        pattern=r"^postgres(ql)?(\+psycopg)?://",
        description="`postgresql://…` with PostGIS. Without it, SQLite in the data folder.",
    )
    broker_url: str | None = Field(
        None,
        pattern=r"^rediss?://",
        description="`redis://…`. Without it, `serve` runs a worker of its own.",
    )
    host: str = Field("127.0.0.1", description="The address that `serve` listens on.")
    port: int = Field(8000, ge=0, le=65535, description="Its port; 0 picks a free one.")
    public_url: str | None = Field(
        None,
        pattern=r"^https?://[^/@\s]+/?$",
        description="Where users reach a shared server. Other host names are refused.",
    )
    trusted_proxies: str = Field(
        "127.0.0.1", description="Addresses whose `X-Forwarded-For` is believed, comma-separated."
    )
    worker_slots: int = Field(
        default_factory=lambda: min(8, usable_cores() // 2 + 1) if usable_cores() > 1 else 2,
        ge=2,
        description="Jobs that a worker runs at once. One slot is kept for short jobs. "
        "By default half the cores plus one, from 2 to 8.",
    )
    job_threads: int | None = Field(
        None, ge=1, description="Threads per job. By default the cores, shared among long jobs."
    )
    short_job_seconds: float = Field(60, ge=0, description="A job estimated below this is short.")
    map_part_cells: int = Field(
        16_000_000, ge=1, description="A larger map is cut into parts that any worker can take."
    )
    silence_seconds: float = Field(
        30, ge=2, description="A job whose worker is silent for this long is queued again."
    )
    max_attempts: int = Field(3, ge=1, description="A job that loses this many workers fails.")
    max_queued_per_user: int = Field(1000, ge=1, description="Runs that one user may have waiting.")
    quota_gb: float = Field(100, gt=0, description="Storage per user, unless set for that user.")
    max_upload_gb: float = Field(20, gt=0, description="The largest layer file that is accepted.")
    log_format: Literal["text", "json"] | None = Field(
        None, description="`json` logs every request. It is the default with a public URL."
    )

    @property
    def described(self) -> str:
        return f"{self.data_dir} (with {'PostGIS' if self.database_url else 'SQLite'})"

    @property
    def threads(self) -> int:
        return self.job_threads or max(1, usable_cores() // (self.worker_slots - 1))

    @property
    def allowed_hosts(self) -> set[str]:
        public = urlsplit(self.public_url or "").hostname
        return {*LOOPBACK, *({self.host.lower()} - _ANYWHERE), *([public] if public else [])}

    @property
    def base_url(self) -> str:
        host = LOOPBACK[0] if self.host in _ANYWHERE else self.host
        local = f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"
        return (self.public_url or local).rstrip("/")
