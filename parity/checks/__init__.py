"""Pure functions from artifacts to findings."""
