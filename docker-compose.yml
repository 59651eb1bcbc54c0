# A lab server. Copy .env.example to .env, fill it in, and see docs/server.md.

x-logging: &logging
  driver: json-file
  options: { max-size: 50m, max-file: "5" }

x-rangecast: &rangecast
  build:
    context: .
    dockerfile: infra/Dockerfile
  restart: unless-stopped
  logging: *logging
  init: true
  user: "10001:10001"
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    RANGECAST_DATA_DIR: /data
    RANGECAST_DATABASE_URL: postgresql://postgres:${POSTGRES_PASSWORD:?Set it in .env}@postgis:5432/rangecast
    RANGECAST_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379/0
    RANGECAST_PUBLIC_URL: https://${RANGECAST_DOMAIN:?Set it in .env}
    # Only the proxy can reach the API, and it replaces what clients send in this header.
    RANGECAST_TRUSTED_PROXIES: "*"
    RANGECAST_QUOTA_GB: ${RANGECAST_QUOTA_GB:-}
    RANGECAST_MAX_UPLOAD_GB: ${RANGECAST_MAX_UPLOAD_GB:-}
    RANGECAST_WORKER_SLOTS: ${RANGECAST_WORKER_SLOTS:-}
    RANGECAST_JOB_THREADS: ${RANGECAST_JOB_THREADS:-}
    RANGECAST_OFFLINE: ${RANGECAST_OFFLINE:-}
    RANGECAST_CONTACT: ${RANGECAST_CONTACT:-}
    RANGECAST_GBIF_USERNAME: ${RANGECAST_GBIF_USERNAME:-}
    RANGECAST_GBIF_PASSWORD: ${RANGECAST_GBIF_PASSWORD:-}
  volumes:
    - data:/data
  networks: [inside, services]
  depends_on:
    postgis: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  api:
    <<: *rangecast
    command: [rangecast, serve, --host, 0.0.0.0, --port, "8000"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8000/readyz"]
      interval: 15s
      start_period: 60s

  worker:
    <<: *rangecast
    command: [rangecast, worker]
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, rangecast, check]
      interval: 60s
      start_period: 60s

  postgis:
    image: postgis/postgis:15-3.4
    restart: unless-stopped
    logging: *logging
    user: postgres
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_DB: rangecast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    networks: [inside]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432"]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7
    restart: unless-stopped
    logging: *logging
    user: redis
    # It keeps nothing: the queue is in the database.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    networks: [inside]
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s

  proxy:
    build:
      context: infra
      dockerfile: proxy.Dockerfile
    restart: unless-stopped
    logging: *logging
    user: "10002:10002"
    command: [caddy, run, --config, /etc/caddy/Caddyfile, --adapter, caddyfile]
    environment:
      RANGECAST_DOMAIN: ${RANGECAST_DOMAIN:?Set it in .env}
      RANGECAST_TLS: ${RANGECAST_TLS:?Set it in .env}
      RANGECAST_UPSTREAM: api:8000
      HTTP_PORT: "80"
      HTTPS_PORT: "443"
      HEALTH_PORT: "2020"
    sysctls:
      net.ipv4.ip_unprivileged_port_start: "0"
    ports: ["80:80", "443:443"]
    volumes:
      - ./infra/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [inside, outside]
    depends_on:
      api: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:2020/"]
      interval: 15s

networks:
  inside:
    internal: true
  outside:
  # The way out to GBIF and the like. It is not the proxy's, and publishes no port.
  services:

volumes:
  data:
  database:
  certificates:
