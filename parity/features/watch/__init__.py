"""Running a task again whenever a file is saved."""
