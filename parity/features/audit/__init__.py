"""Measuring whether a suite's checks can fail, by damaging recorded output and replaying it."""
