"""What selectors are written against: the registry and the pool."""
