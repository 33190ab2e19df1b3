"""Issues, pull requests and files of one GitHub repository."""
