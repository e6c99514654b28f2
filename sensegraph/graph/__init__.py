"""Operations on a stored graph: loading, counting, migration, lookup and publication of senses."""
