"""The Neo4j access layer: queries, the store and the managed server."""
