# One book in PostgreSQL, and a server that follows ./docs. See docs/deployment.md.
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
    build: {context: .., dockerfile: deploy/Dockerfile}
    environment:
      OPENBOOK_BOOK: postgresql://openbook@database/openbook
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    depends_on:
      database: {condition: service_healthy}
    restart: unless-stopped
    command: [serve, --host, 0.0.0.0, --watch, --connect-folder, /docs]
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["indexes:/home/openbook/indexes", "./docs:/docs:ro"]

volumes:
  database:
  indexes:
