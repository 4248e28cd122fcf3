"""Who is signed in. A sign-in lasts until it expires, its owner signs out, or the password changes.

Only a digest of each token together with the password is stored. So the file lets nobody in, is no help
in guessing the password, and is worthless once that has changed.
"""

import asyncio
import hmac
import logging
import secrets
import time
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from edge.runtime.store import set_aside, write_atomically

log = logging.getLogger(__name__)
SESSION_S = 30 * 86400
MAX_SESSIONS = 256


class _Stored(BaseModel):
    format: Literal[1] = 1
    expiries: dict[str, float]


class Sessions:
    def __init__(self, password: str, folder: Path) -> None:
        self._password, self._path = password.encode(), folder / "sessions.json"
        self._expiries = self._read()
        self._writing = asyncio.Lock()

    def holds(self, token: str) -> bool:
        return self._expiries.get(self._digest(token), 0) > time.time()

    async def begin(self) -> str:
        token, now = secrets.token_urlsafe(32), time.time()
        current = [(digest, expiry) for digest, expiry in self._expiries.items() if expiry > now]
        self._expiries = dict([*current, (self._digest(token), now + SESSION_S)][-MAX_SESSIONS:])
        await self._store()
        return token

    async def end(self, token: str) -> None:
        if self._expiries.pop(self._digest(token), None):
            await self._store()

    def _digest(self, token: str) -> str:
        return hmac.new(token.encode(errors="replace"), self._password, "sha256").hexdigest()

    def _read(self) -> dict[str, float]:
        try:
            return _Stored.model_validate_json(self._path.read_bytes()).expiries
        except OSError:
            return {}
        except ValueError:
            set_aside(self._path, "it is damaged, or of another format")
            return {}

    async def _store(self) -> None:
        async with self._writing:
            text = _Stored(expiries=self._expiries).model_dump_json().encode()
            try:
                await asyncio.to_thread(write_atomically, self._path, lambda file: file.write(text))
            except OSError as error:
                log.warning("Cannot store who is signed in, in %s: %s", self._path, error.strerror)
