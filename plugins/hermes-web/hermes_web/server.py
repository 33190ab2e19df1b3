"""The pages on a port."""

import logging
import socket
from collections.abc import Callable
from contextlib import ExitStack

from waitress.server import create_server

from hermes_hookspecs import InvalidInput
from hermes_host import Host

from .app import create_app
from .office import Office

_ADDRESS = "127.0.0.1"
_MAX_REQUEST_BYTES = 100_000


class Server(ExitStack):
    """It listens once it is made. Leaving its block ends the work that its pages started."""

    def __init__(
        self,
        open_host: Callable[[], Host],
        *,
        port: int = 0,
        online: bool = False,
        debug: bool = False,
    ) -> None:
        super().__init__()
        self._office = office = Office(open_host, online, debug)
        try:
            listener = self.enter_context(socket.create_server((_ADDRESS, port)))
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0]
            raise InvalidInput(f"cannot listen on port {port}: {cause}; try another") from error
        self.url = f"http://{_ADDRESS}:{listener.getsockname()[1]}{office.door.entrance}"
        self._listener = listener
        self.callback(office.errands.end)

    @property
    def is_busy(self) -> bool:
        return self._office.errands.are_going_on()

    def serve(self) -> None:
        """Answer requests until Ctrl-C."""
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a queue is no news
        create_server(
            create_app(self._office),
            sockets=[self._listener],
            ident="",
            max_request_body_size=_MAX_REQUEST_BYTES,
        ).run()
