# docs/deploying.md is the guide. Settings come from a file named .env beside this one.
name: musicrec

x-musicrec: &musicrec
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/data"]
  environment:
    DATABASE_URL: postgres://musicrec@postgres:5432/musicrec
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it in .env, as docs/deploying.md shows}
    REDIS_URL: redis://redis:6379/0
    # The host's proxy arrives from Docker's gateway, which has a private address.
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-10.0.0.0/8,172.16.0.0/12,192.168.0.0/16}
    # A player in another container calls http://web:8000.
    MUSICREC_EXTRA_HOSTS: web,${MUSICREC_EXTRA_HOSTS:-}
    MUSICREC_URL:
    MUSICREC_STORAGE_URL:
    MUSICREC_SECRET_KEY:
    MUSICREC_MAIL_URL:
    MUSICREC_AUTO_TRAIN:
    INITIAL_WEATHER_URL:

services:
  web:
    <<: *musicrec
    command: [musicrec, serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:${MUSICREC_PORT:-8000}:8000"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/')"]
      interval: 10s
      start_period: 15m  # a large instance may have long migrations

  worker:
    <<: *musicrec
    # Enough processes for training, an admin's job and outside services at once.
    command: [celery, -A, musicrec, worker, --concurrency, "3"]
    depends_on: &migrated
      web: {condition: service_healthy}

  beat:
    <<: *musicrec
    command: [celery, -A, musicrec, beat]
    depends_on: *migrated

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: musicrec
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which is closed while the image makes the database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, musicrec]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]  # it holds nothing that the database does not
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  database:
