"""The data that every stage shares: cases, artifacts, findings, and how two values differ."""
