"""Starting, talking to and ending a process tree. Nothing here knows what a case is."""
