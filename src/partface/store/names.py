"""What a person's name may be, and when two spellings are one name."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

from partface.errors import UsageError

LONGEST_NAME = 255
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")


def clean_name(name: str) -> str:
    """The name as it is kept: spelt as given, without the space round it."""
    if not isinstance(name, str):
        raise UsageError(f"A name must be text, not {name!r}.")
    name = name.strip()
    if not name:
        raise UsageError("A name cannot be empty.")
    if len(name) > LONGEST_NAME:
        raise UsageError(f"A name may have {LONGEST_NAME} characters, and this one has {len(name):,}.")
    if _NOT_TEXT.search(name):
        raise UsageError(f"The name {name!a} is not valid text. If it is a folder's name, rename the folder.")
    return name


def name_key(name: str) -> str:
    """Equal for spellings of one name, such as with composed and decomposed accents."""
    return unicodedata.normalize("NFC", clean_name(name))


def loose_key(name: str) -> str:
    """Equal also for names that differ only in case or separators, as Bill_Gates and bill gates do."""
    key = name_key(name).casefold()
    return re.sub(r"[\s_.,\-\u2010-\u2015]+", " ", key).strip() or key  # Paul A. is not Paula.


def advice_on(name: str, names: Iterable[str]) -> str:
    """What to tell somebody who has asked for a name that is none of these."""
    by_key, key = {loose_key(known): known for known in names}, loose_key(name)
    if nearest := get_close_matches(key, by_key) or [known for known in by_key if key in known][:3]:
        return f"Did you mean {' or '.join(by_key[each] for each in nearest)}?"
    return "List the gallery to see its names."
