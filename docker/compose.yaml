# Neo4j, and sensegraph as its client. docs/guides/deployment.md has the commands.
name: sensegraph

services:
  neo4j:
    image: neo4j:2026.08.1-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set it to a password of 8 characters or more, without a slash}
      NEO4J_server_memory_heap_max__size: ${SENSEGRAPH_HEAP:-2g}
      NEO4J_server_memory_pagecache_size: 1g
      NEO4J_server_default__advertised__address: 127.0.0.1
      NEO4J_db_query_default__language: CYPHER_25
      NEO4J_db_tx__log_preallocate: "false"
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      # By default Neo4j broadcasts on the local network and reports usage, and Browser contacts external hosts.
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_security_http__static__content__security__policy__header: >-
        default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob: ws://127.0.0.1:7687 ws://localhost:7687
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - graphs:/data
    healthcheck:
      # Neo4j opens its HTTP port last, after the database and Bolt.
      test: ["CMD", "bash", "-c", ": </dev/tcp/127.0.0.1/7474"]
      interval: 3s
      timeout: 3s
      retries: 5
      start_period: 5m
    stop_grace_period: 2m

  sensegraph:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    # `up` starts only the server; `run sensegraph …` runs a command.
    profiles: [commands]
    depends_on:
      neo4j:
        condition: service_healthy
    user: ${SENSEGRAPH_USER:-1000:1000}
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?set it to a password of 8 characters or more, without a slash}
      # The URI in the links of `browse`, which the host's web browser opens.
      SENSEGRAPH_PUBLIC_NEO4J_URI: bolt://127.0.0.1:7687
      # A published port does not reach the container's loopback.
      SENSEGRAPH_EXPLORER_BIND: 0.0.0.0
    # Only `run --service-ports sensegraph explore` publishes it, so other commands can run concurrently.
    ports:
      - 127.0.0.1:8474:8474
    volumes:
      - ${SENSEGRAPH_CORPUS:-${PWD}}:/corpus
      - cache:/cache

volumes:
  graphs:
  cache:
