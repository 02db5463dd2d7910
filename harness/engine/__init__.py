"""The only layer that talks to models and to the cache."""
