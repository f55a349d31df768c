"""Running a CLI as a Windows process on Linux."""
