"""Golden files: a case's exact result, pinned as text."""
