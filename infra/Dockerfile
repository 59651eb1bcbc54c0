FROM node:20-bookworm-slim AS node

FROM python:3.11-slim-bookworm AS build
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
COPY . /source
RUN python -m venv /opt/rangecast \
    && /opt/rangecast/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim-bookworm
# rasterio's wheel needs libexpat; the health check needs curl.
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl libexpat1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home rangecast \
    && install -d -o rangecast -m 700 /data
COPY --from=build /opt/rangecast /opt/rangecast
ENV PATH=/opt/rangecast/bin:$PATH RANGECAST_DATA_DIR=/data
USER 10001
CMD ["rangecast", "serve", "--host", "0.0.0.0"]
