"""The failures that a plugin may report. Any other exception marks the plugin as broken."""


class HermesError(Exception):
    """An expected failure. Its message names the cause and, where there is one, the fix."""


class InvalidInput(HermesError):
    """A file, option or argument is wrong."""


class Busy(InvalidInput):
    """Someone else is at work on it."""


class Unavailable(HermesError):
    """The plugin cannot serve until something is set or installed. The message says what."""


class Denied(HermesError):
    """A rule forbids this call. Raised by a tool, it gives a `denied` receipt."""


class Unreachable(HermesError):
    """No connection could be made, so nothing was sent."""


class BrokenStream(HermesError):
    """A reply began and did not end. It may have been charged; asking again may work."""


class ContextOverflow(HermesError):
    """The model refused the request as too long."""
