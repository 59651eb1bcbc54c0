"""Print the OpenAPI document, from which the app's client is generated."""

import json

from rangecast.server.app import create_api

if __name__ == "__main__":
    print(json.dumps(create_api().openapi()))
