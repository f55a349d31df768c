"""Running cases. Only this stage starts the CLI."""
