"""Serving the built app, and the API's documentation, with no CDN."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

BUILT = Path(__file__).parents[1] / "static"


class Frontend(StaticFiles):
    """Every view has a URL, so a path that is no file gets the app's page."""

    def __init__(self) -> None:
        super().__init__(directory=BUILT, check_dir=False)

    async def check_config(self) -> None:
        """The API works without the app."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        top = path.partition("/")[0]
        if not (BUILT / "index.html").exists():
            raise HTTPException(404, "The app has not been built. Run `make frontend`.")
        if top == "assets":
            response = await super().get_response(path, scope)
            response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
            return response
        return await super().get_response("docs.html" if top == "docs" else "index.html", scope)
