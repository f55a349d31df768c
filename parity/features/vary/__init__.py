"""Running the cases that exist under other conditions."""
