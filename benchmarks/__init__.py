"""Whole commands, timed against loopback endpoints. See docs/performance.md."""
