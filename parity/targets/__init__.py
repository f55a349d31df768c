"""Which CLI runs, and making it ready to."""
