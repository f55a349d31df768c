"""From raw bytes to what is checked. Every function here is pure, so a run can be replayed."""
