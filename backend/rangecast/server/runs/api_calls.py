"""A run as a program in curl, Python and R. Each reads its token from the variable TOKEN."""

import json
import shlex
from pprint import pformat
from textwrap import indent
from typing import Any

from pydantic import Field

from rangecast.server.http.schemas import Reply


class ApiCalls(Reply):
    curl: str = Field(description="For a POSIX shell, with curl 7.84 or later.")
    python: str = Field(description="With httpx.")
    r: str = Field(description="With httr2.")


def api_calls(server: str, route: str, body: dict[str, Any], file: str) -> ApiCalls:
    """Start the run, wait for its end, and download `file`."""
    # As ASCII, so that no name can hold a control character, or depend on an encoding.
    text = json.dumps(body, indent=2)
    return ApiCalls(
        curl=_curl(server, route, text, file),
        python=_python(server, route, body, file),
        r=_r(server, route, text, file),
    )


def _curl(server: str, route: str, body: str, file: str) -> str:
    return f"""\
server={shlex.quote(server)}
api() {{ curl --silent --show-error --fail-with-body -H "Authorization: Bearer $TOKEN" "$@"; }}

run=$(api "$server{route}" \\
  --output run.json --write-out '%header{{location}}' --json {shlex.quote(body)}) ||
  {{ cat run.json; false; }} &&
api --no-buffer "$server$run/events" &&
api "$server$run/files/{file}" --remove-on-error --output {file}
"""


def _python(server: str, route: str, body: dict[str, Any], file: str) -> str:
    fields = "".join(
        indent(f"{key!r}: {_hanging(value, len(key) + 4)},\n", "    ")
        for key, value in body.items()
    )
    return f"""\
import os
from pathlib import Path

import httpx

body = {{
{fields}}}
headers = {{"Authorization": "Bearer " + os.environ["TOKEN"]}}
with httpx.Client(base_url={server!r}, headers=headers, timeout=600) as api:
    started = api.post({route!r}, json=body)
    if started.is_error:
        raise SystemExit(started.text)
    run = started.headers["Location"]
    print(api.get(run + "/events").text)  # Returns once the run has ended.
    Path("{file}").write_bytes(api.get(run + "/files/{file}").raise_for_status().content)
"""


def _hanging(value: Any, spaces: int) -> str:
    return pformat(value, width=90, compact=True, sort_dicts=False).replace(
        "\n", "\n" + " " * spaces
    )


def _r(server: str, route: str, body: str, file: str) -> str:
    def quoted(text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

    return f"""\
library(httr2)

body <- {quoted(body)}
api <- function(path) {{
  request(paste0({quoted(server)}, path)) |>
    req_auth_bearer_token(Sys.getenv("TOKEN")) |>
    req_error(body = function(reply) resp_body_json(reply)$detail)
}}
run <- api("{route}") |>
  req_body_raw(body, "application/json") |>
  req_perform() |>
  resp_header("Location")
api(paste0(run, "/events")) |> req_perform() |> resp_body_string() |> cat()
api(paste0(run, "/files/{file}")) |> req_perform() |> resp_body_raw() |> writeBin("{file}")
"""
