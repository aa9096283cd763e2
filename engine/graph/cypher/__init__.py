"""Read-only Cypher, compiled to one SQL statement."""
