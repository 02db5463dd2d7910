"""A finished run, written down: tables, figures, results and records."""
