"""Plumbing that knows nothing of cases: errors, files, JSON text, the cache, git, printing."""
