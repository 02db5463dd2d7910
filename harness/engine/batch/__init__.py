"""Waves of requests through a Batch API or through files."""
