"""A suite: the TOML file that says what to run and what must hold."""
