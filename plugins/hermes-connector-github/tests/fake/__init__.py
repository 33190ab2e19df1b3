"""A GitHub on loopback. The live tests hold its traffic against GitHub's OpenAPI description."""
