"""The socket that the page listens on."""

import errno
import os
import socket

from edge.errors import InputError

_reserved: dict[tuple[str, int], socket.socket] = {}


def listen(host: str, port: int) -> socket.socket:
    """Raises InputError."""
    if reserved := _reserved.pop((host, port), None):
        return reserved
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        key = "web.port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "web.host"
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        place = f"{host} port {port}" if port else host
        raise InputError(f"{key}: cannot listen on {place}: {cause}") from None


def reserve(host: str, preferred: int) -> int:
    """That port or, if it is taken, any other. It is kept for `listen`, so nobody can take it meanwhile."""
    try:
        listener = listen(host, preferred)
    except InputError:
        listener = listen(host, 0)
    port: int = listener.getsockname()[1]
    _reserved[host, port] = listener
    return port
