"""Questions and their answers: the built-in datasets and the user's own files."""
