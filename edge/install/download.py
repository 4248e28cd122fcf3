"""Downloads a small file, within bounds of size and time."""

import asyncio
from urllib.parse import urlsplit

import aiohttp

from edge.errors import InputError

WHOLE_S, SILENT_S = 300, 30


def download(url: str, most: int) -> bytes:
    """The file's first `most` bytes. Raises InputError."""
    host = _host(url)
    try:
        return asyncio.run(_get(url, most))
    except asyncio.TimeoutError:
        cause = f"it took over {WHOLE_S} s, or was silent for {SILENT_S} s"
    except aiohttp.TooManyRedirects:
        cause = "it redirects without end"
    except aiohttp.ClientResponseError as error:
        cause = "its answer is not HTTP" if error.__cause__ else f"it answered with status {error.status}"
    except aiohttp.ClientPayloadError:
        cause = "the file was cut short"
    except (aiohttp.ClientError, ValueError) as error:
        cause = str(error)
    raise InputError(f"the download from {host} failed: {cause}")


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname
    except ValueError:
        pass
    raise InputError("--url: must look like https://host/path")


async def _get(url: str, most: int) -> bytes:
    timeout = aiohttp.ClientTimeout(total=WHOLE_S, connect=SILENT_S, sock_read=SILENT_S)
    async with (
        aiohttp.ClientSession(timeout=timeout, trust_env=True, auto_decompress=False) as session,
        session.get(url, headers={"Accept-Encoding": "identity"}, raise_for_status=True) as response,
    ):
        try:
            return await response.content.readexactly(most)
        except asyncio.IncompleteReadError as shorter:
            return shorter.partial
