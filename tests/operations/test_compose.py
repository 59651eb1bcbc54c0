"""The compose file and the systemd units. No image is built: their commands run on this machine."""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import yaml

from devtools.client import Client
from devtools.services import free_port, postgis_programs, wait_until
from tests.support.people import PASSWORD
from tests.support.specs import QUICK

ROOT = Path(__file__).parents[2]
FILLED = {
    "RANGECAST_DOMAIN": "localhost",
    "RANGECAST_TLS": "internal",
    "POSTGRES_PASSWORD": "p1",
    "REDIS_PASSWORD": "p2",
}


def require(program):
    return shutil.which(program) or pytest.skip(f"{program} is missing: apt-get install {program}.")


def compose_config(**variables):
    plugin = (
        shutil.which("docker")
        and not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode
    )
    command = ["docker", "compose"] if plugin else [require("docker-compose")]
    environment = {k: v for k, v in os.environ.items() if k not in FILLED} | variables
    arguments = ["--env-file", ".env.example", "config"]
    return subprocess.run(
        [*command, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def services():
    done = compose_config(**FILLED)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


@pytest.mark.parametrize("left_out", FILLED)
def test_nothing_starts_with_a_secret_or_name_left_empty(left_out):
    done = compose_config(**{name: value for name, value in FILLED.items() if name != left_out})
    assert done.returncode != 0
    assert "Set it in .env" in done.stderr


def test_only_the_proxy_is_published_and_nothing_runs_as_root(services):
    assert set(services) == {"api", "worker", "postgis", "redis", "proxy"}
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    for service in services.values():
        assert service["user"].partition(":")[0] not in ("", "0", "root")
        assert service["healthcheck"]["test"]


@pytest.mark.slow
def test_the_very_commands_serve_a_run_over_tls(services, install, postgis, new_redis, example):
    require("caddy")
    site, broker = install(), new_redis(tuple(services["redis"]["command"][1:]))
    https = free_port()
    # Only addresses and paths differ from the containers'.
    here = {
        "postgresql://postgres:p1@postgis:5432/rangecast": postgis.new_database(),
        "@redis:6379": f"@127.0.0.1:{broker.port}",
        "https://localhost": f"https://localhost:{https}",
        "/etc/caddy": str(ROOT / "infra"),
        "/data": str(site.data_dir),
        "api:": "127.0.0.1:",
        "0.0.0.0": "127.0.0.1",
    }
    ports = {
        "8000": site.port,
        "6379": broker.port,
        "5432": postgis.port,
        "443": https,
        "80": free_port(),
        "2020": free_port(),
    }

    def local(text):
        for inside, outside in here.items():
            text = text.replace(inside, outside)
        return re.sub(r"(?<![^:])\d+(?=$|/)", lambda port: str(ports.get(port[0], port[0])), text)

    def in_service(name, command):
        variables = {
            key: local(value or "") for key, value in services[name]["environment"].items()
        }
        path = os.pathsep.join(
            [str(Path(sys.executable).parent), str(postgis_programs()), os.environ["PATH"]]
        )
        variables |= {"PATH": path, "XDG_DATA_HOME": site.folder, "XDG_CONFIG_HOME": site.folder}
        return [
            "env",
            *(f"{key}={value}" for key, value in variables.items()),
            *map(local, command),
        ]

    for name in ("worker", "proxy"):
        site.launch(*in_service(name, services[name]["command"]))
    site.start_api(*in_service("api", services["api"]["command"]))
    for name, service in services.items():
        probe = in_service(name, service["healthcheck"]["test"][1:])
        wait_until(
            lambda p=probe: not subprocess.run(p, capture_output=True).returncode,
            f"{name} to be healthy",
            30,
            0.5,
        )

    assert "#rc_" not in site.log
    add_admin = in_service("api", ["rangecast", "users", "add-admin", "chief"])
    subprocess.run(add_admin, input=PASSWORD, text=True, check=True)
    authority = site.folder / "caddy/pki/authorities/local/root.crt"
    client = Client(
        f"https://localhost:{https}", verify=ssl.create_default_context(cafile=authority)
    )

    def sign_in():
        with suppress(httpx.TransportError):
            body = {"username": "chief", "password": PASSWORD}
            return client.post("/session", json=body, headers={"X-Forwarded-For": "192.0.2.9"})

    session = wait_until(sign_in, "the certificate")
    assert "Secure" in session.headers["set-cookie"]
    client.headers["X-CSRF-Token"] = session.json()["csrf_token"]
    run = client.submit(client.project(*example), QUICK)
    with client.stream("GET", f"{run}/events") as stream:
        states = [json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:")]
    assert states[-1]["status"] == "succeeded"
    # The proxy does not pass on an address that the client made up.
    assert "192.0.2.9" not in client.get("/admin/audit").text

    link = client.ok("POST", f"{run}/shares", json={"name": "Outside"})["url"]
    assert link.startswith(f"https://localhost:{https}/shared/")
    site.kill(site.api)
    assert client.get(link).status_code == 502
    assert link.rpartition("/")[2] not in site.log


@pytest.mark.parametrize("name", ["api", "worker"])
def test_the_systemd_units_are_valid_and_run_the_same_commands(name, services, tmp_path):
    text = (ROOT / f"infra/systemd/rangecast-{name}.service").read_text()
    assert f"ExecStart=/opt/rangecast/bin/{' '.join(services[name]['command'][:2])}\n" in text
    (unit := tmp_path / "rangecast.service").write_text(text.replace("/opt/rangecast", sys.prefix))
    done = subprocess.run(
        [require("systemd-analyze"), "verify", unit], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
