# One book in PostgreSQL, a server that answers, and a writer that follows ./docs. See docs/deployment.md.
x-openbook: &openbook
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    OPENBOOK_BOOK: postgresql://openbook@database/openbook
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
  depends_on:
    database: {condition: service_healthy}
  restart: unless-stopped

services:
  database:
    image: pgvector/pgvector:pg18
    environment:
      POSTGRES_USER: openbook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, openbook]
      interval: 2s
    restart: unless-stopped

  server:
    <<: *openbook
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["indexes:/home/openbook/indexes"]

  writer:
    <<: *openbook
    command: [sync, --watch]
    volumes: ["indexes:/home/openbook/indexes", "./docs:/docs:ro"]

volumes:
  database:
  indexes:
