"""`python -m hermes_host` is the `hermes` command."""

from .cli.main import main

main()
