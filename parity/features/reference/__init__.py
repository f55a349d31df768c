"""Documentation that is held to the code: the error reference and the generated tables."""
