"""Keeps passwords out of logs, errors and topics."""

import re

HIDDEN = "***"

# People type passwords unescaped, so one may hold anything. It runs to the last "@" before the next
# address or JSON field. The bounds keep the time linear.
_NEXT_ADDRESS = r"\s\S{0,12}(?:rtsp|rtmp|http|mqtt)s?://"
_LOGIN = re.compile(rf"""(://[^\s:/]{{0,256}}:)(?:(?!{_NEXT_ADDRESS}|",\s?").){{0,512}}@""")
_LOGIN_WITHOUT_SCHEME = re.compile(r"""(?<![^\s"'=/(])([\w.@-]{1,256}:)(?!/)[^\s"]{1,512}@""")
# Many cameras take their login in the query or the path instead.
_PARAMETER = re.compile(
    r"""([?&;/_](?:login)?(?:pas|pass|passwd|password|pwd|psw|token|secret|auth|(?:api)?key)=)[^\s&"]+""",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    """Return the text with the password of every address in it hidden. When in doubt it hides more."""
    if "@" in text:
        text = _LOGIN.sub(rf"\1{HIDDEN}@", text)
        text = _LOGIN_WITHOUT_SCHEME.sub(rf"\1{HIDDEN}@", text)
    return _PARAMETER.sub(rf"\1{HIDDEN}", text)
