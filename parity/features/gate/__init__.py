"""The gate: its steps, running them, and the pre-push hook."""
