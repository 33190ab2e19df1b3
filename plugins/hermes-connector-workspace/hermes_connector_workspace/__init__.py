"""Lists, reads and searches the files of the workspace."""
