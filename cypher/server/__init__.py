"""The managed server: the Neo4j instance that sensegraph downloads and runs if NEO4J_URI is unset."""
