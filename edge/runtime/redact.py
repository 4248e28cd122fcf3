"""Keeps passwords out of logs, errors and topics.

A secret may stand anywhere in an address, under any name, and people type it unescaped. So nothing here looks
for secrets: what is known to be harmless is shown, and the rest is not.
"""

import os
import re

HIDDEN = "***"

_IPV4 = r"\d{1,3}(?:\.\d{1,3}){3}"
_HOST = rf"{_IPV4}|\[[\da-f:.]+(?:%\w+)?\]|(?:[\w-]{{1,63}}\.){{0,8}}(?!\d+\b)[\w-]{{1,63}}\.?"
_PLACE = re.compile(rf"({_HOST})(?::(\d{{1,5}}|port|\*\*\*))?([/?#].*)?", re.IGNORECASE | re.DOTALL)
_USUAL_PORTS = {"80", "322", "443", "554", "1883", "1935", "8000", "8080", "8081", "8554", "8883"}
_WORDS = (
    "action|amp|api|avc?|axis|bin|cam|camera|capture|cgi|ch|channels?|default|flv|fps|h|hd|high|hls|html?|"
    "images?|img|index|isapi|jpe?g|live|low|m3u8|main|media|mjpe?g|mkv|mp4|onvif|picture|preview|profile|"
    "realmonitor|resolution|sd|sdp|snap|snapshot|still|stream|streaming|sub|subtype|ts|unicast|video|x"
)
"""What the paths of common cameras are made of, along with short numbers."""
_PIECE = re.compile(rf"[a-z]|(?:(?:{_WORDS}|\d{{1,3}}(?!\d))[_.=-]?){{0,8}}", re.IGNORECASE)
_START = re.compile(r"(?:[a-z][a-z\d+]{1,15}:/+|(?:rtsp|http)s?(?:/+|:))", re.IGNORECASE)
_FILE_OR_DEVICE = re.compile(r"file://.*|[/.~](?:(?!:/).)*|(?:picamera|jetson):\d+|[\d:]*[^:@?=]*", re.DOTALL)
_BARE_HOST = re.compile(rf"(?:.*{_IPV4}|[^/]*\.(?:local|lan))/")

# In running text an address begins with a scheme, a login, or a path that has parameters. A password may
# hold spaces, so it ends only with the line, the next address or the next JSON field.
_SCHEME = r"\b(?:[a-z][a-z\d+]{1,15}://|(?:rtsp|rtmp|http|mqtt)s?:/)"
_NO_SCHEME = r"""(?<![^\s"'=(])(?:[\w.@-]{1,256}:(?!/)[^\s"]{1,512}@|\w[\w.:-]{0,255}/[^\s"=]{0,256}=)"""
_END = r"""\s\S{0,12}(?:rtsp|rtmp|http|mqtt)s?://|",\s?\""""
_IN_TEXT = re.compile(rf"(?:{_SCHEME}|{_NO_SCHEME})(?:(?!{_END}).)*", re.IGNORECASE)
_PAGE = re.compile(r"https?://[\w.-]+(?::\d+)?/(?:[\w.~-]+/)*")
"""The form of `web.url`, which is there to be given to people."""
_PUNCTUATION = ":;,.?)'\"`"


def shown(address: str) -> str:
    """A source or a broker as it may be shown: its scheme, user, host and port, and a well-known path."""
    if os.path.lexists(address) or (_FILE_OR_DEVICE.fullmatch(address) and not _BARE_HOST.match(address)):
        return address
    address = address.strip()
    scheme = start[0] if (start := _START.match(address)) else ""
    return scheme + _after_scheme(address[len(scheme) :])


def redact(text: str) -> str:
    """Text from anywhere, such as a library's error, with each address in it cut down to what is `shown`."""
    return _IN_TEXT.sub(lambda found: _leading_address(found[0]), text)


def _leading_address(text: str) -> str:
    word = text.split(maxsplit=1)[0]
    address, rest = word.rstrip(_PUNCTUATION), text[len(word) :]
    safe = address if _PAGE.fullmatch(address) else shown(address)
    same_place = safe.rpartition("@")[2] == address.rpartition("@")[2]
    if same_place and (HIDDEN in address or "@" not in rest):
        # One line can name few addresses, and the bound keeps a made-up one from exhausting the stack.
        return safe + word[len(address) :] + (redact(rest) if len(rest) < 2000 else f" {HIDDEN}")
    address = text.rstrip(_PUNCTUATION)
    return shown(address) + text[len(address) :]


def _after_scheme(text: str) -> str:
    login, at, place = text.rpartition("@")
    if not at:
        return _place(text)
    user = re.match(r"[\w.@%+-]*:", login)
    # After a / or a ?, the @ may as well be part of a password in the path, which no IP address would follow.
    if re.search(r"[/?]", login) and not (user and re.match(_IPV4, place)):
        return _first_word(text)
    return f"{user[0] if user else ''}{HIDDEN}@{_place(place, certain=True)}"


def _place(text: str, *, certain: bool = False) -> str:
    """Unless it is `certain` to be a host and a port, it may be a login whose @ was forgotten."""
    if not (parts := _PLACE.fullmatch(text)):
        return HIDDEN if certain else text and _first_word(text)
    host, port, path = parts.groups("")
    if (
        port
        and path.strip("/")
        and not (certain or port in _USUAL_PORTS or re.search(r"[.:]|^localhost$", host))
    ):
        return f"{host}:{HIDDEN}"
    return text.removesuffix(path) + _path(path)


def _first_word(text: str) -> str:
    """A user or a host, with no telling which."""
    word = re.match(rf"(?:{_HOST})[:/]", text, re.IGNORECASE)
    return (word[0] if word else "") + HIDDEN


def _path(path: str) -> str:
    for piece in re.finditer(r"[^/?&#]+", path):
        if not _PIECE.fullmatch(piece[0]):
            return path[: piece.start()] + HIDDEN
    return path
