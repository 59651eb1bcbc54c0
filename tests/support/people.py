import secrets

from devtools.client import Client

PASSWORD = "correct horse battery"


class Person(Client):
    """A user with a cookie session, as the app has."""

    def __init__(self, url, path, body):
        super().__init__(url)
        self.server = url
        self.adopt(self.ok("POST", path, json=body))

    def adopt(self, session):
        self.headers["X-CSRF-Token"] = session["csrf_token"]
        self.name, self.id = session["user"]["username"], session["user"]["id"]

    def analyse(self, run, **asked):
        """Queue an analysis, and return its path."""
        return f"/analyses/{self.ok('POST', f'{run}/analyses', json=asked)['id']}"

    def with_token(self, **options):
        made = self.ok("POST", "/account/tokens", json={"name": "test", **options})
        return Client(self.server, made["token"])


def secret_of(link):
    return link.partition("#")[2]


def owner_of(deployment):
    return Person(deployment.url, "/session/link", {"secret": secret_of(deployment.sign_in_link)})


def invite(admin, prefix="user"):
    link = admin.ok("POST", "/admin/invitations", json={"name": prefix})["url"]
    account = {"username": f"{prefix}-{secrets.token_hex(3)}", "password": PASSWORD}
    return Person(admin.server, "/session/invitation", {"secret": secret_of(link), **account})


def add_member(owner, project, person, role):
    owner.ok("PUT", f"{project}/members/{person.name}", json={"role": role})
    return person
