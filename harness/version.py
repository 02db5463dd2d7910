"""The version, for the package metadata, the command and reports."""

__version__ = "0.1.0"
