"""TOML text to a tree, within limits on what reading it may cost."""

import re
import sys
import unicodedata

from edge.errors import InputError
from edge.settings.tree import Tree
from edge.settings.validate import MAX_DEPTH

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_KEYS = 20_000
"""Each part of a dotted key counts. Setting all that can be set takes under a third of this."""
_TOO_DEEP = f"is nested more than {MAX_DEPTH} deep"
# Each closing quote is optional, so that text which lacks one is still passed only once.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]+|\\.|"(?!""))*(?:"{3,5})?'
    r"|'''(?:[^']+|'(?!''))*(?:'{3,5})?"
    r'|"(?:[^"\\\n]+|\\.)*"?'
    r"|'[^'\n]*'?"
    r"|#[^\n]*",
    re.DOTALL,
)
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*[\w-]+[ \t]*){{{2 * MAX_DEPTH}}}")
_KEY_OR_HEADING = re.compile(r"(?:^|[{,])[\w. \t-]+=|\[[\w. \t-]+\]", re.MULTILINE)
_HINTED_COLUMNS = 1000


class NotToml(InputError):
    pass


def parse(text: str) -> Tree:
    """Raises InputError, with words that follow the name of the file or the setting."""
    _check_keys(text)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except ValueError as error:
        raise NotToml(f"is not valid TOML: {error}{_hint(text, str(error))}") from None


def _check_keys(text: str) -> None:
    """The parser takes a kilobyte for each part of a key, and for a dotted key the square of its length."""
    bare = _STRING_OR_COMMENT.sub("x", text)
    if _DEEP_KEY.search(bare):
        raise InputError(_TOO_DEEP)
    if sum(1 + key[0].count(".") for key in _KEY_OR_HEADING.finditer(bare)) > MAX_KEYS:
        raise InputError(f"has more than {MAX_KEYS:,} keys")


def _hint(text: str, complaint: str) -> str:
    """Name the cause where the eye would miss it. The line itself is not shown: it may hold a password."""
    place = re.search(r"at line (\d+), column (\d+)", complaint)
    if not place:
        return ""
    line, column = text.split("\n")[int(place[1]) - 1], int(place[2])
    if not (character := line[column - 1 : column]).isascii():
        return f"; a {unicodedata.name(character, 'character')} may only stand within plain quotes"
    line = line[:_HINTED_COLUMNS]
    if "twice" in complaint:
        return "; move this section's keys up to the first one of its name"
    if "overwrite" in complaint:
        return "; this key is set twice"
    if re.fullmatch(r"\s*\[[a-zA-Z][^\]]* [^\]]*\]\s*", line):
        return '; a name with a space goes in quotes, as in [zones."Living room"]'
    if re.search(r"=\s*(?i:true|false|yes|no|on|off)\s*(#|$)", line):
        return "; write true or false, in small letters"
    if "\\" in line:
        return "; text with a backslash goes in 'single quotes'"
    return "; text goes in quotes, and numbers have a point and no unit" if "=" in line else ""
