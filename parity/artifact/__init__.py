"""The artifact: everything that one run of a suite saw, as JSON on disk."""
