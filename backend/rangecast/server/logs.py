"""Logs: a JSON object per line on a shared server, and only trouble on a personal one."""

import logging

from pythonjsonlogger.json import JsonFormatter

from rangecast.server.settings import ServerSettings


def configure_logs(settings: ServerSettings) -> None:
    structured = settings.log_format == "json" or (not settings.log_format and settings.public_url)
    handler = logging.StreamHandler()
    if structured:
        fields = {"levelname": "level", "name": "logger"}
        handler.setFormatter(
            JsonFormatter([*fields, "message"], rename_fields=fields, timestamp=True)
        )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("rangecast").setLevel(logging.INFO if structured else logging.WARNING)
