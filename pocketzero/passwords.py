"""Keep the passwords of addresses out of all output and files."""

import re

HIDDEN = "***"
_USER_INFO = re.compile(r"(?<=://)(?:[^\s:/@]*:[^\n]*?@(?![^\s/]*@)|[^\s/]+@)")
_QUERY_VALUE = re.compile(
    r"([?&;][\w.-]*(?:pass|pwd|secret|token|key|sig|credential)[\w.-]*=)[^\s&;'\"]+", re.IGNORECASE
)


def without_passwords(text: str) -> str:
    """Hide what stands between `://` and `@`, and query values such as `?password=`."""
    return _QUERY_VALUE.sub(rf"\1{HIDDEN}", _USER_INFO.sub(f"{HIDDEN}@", text))


def lacks_its_password(text: str) -> bool:
    """Say whether `without_passwords` has hidden something in this text."""
    return f"://{HIDDEN}@" in text or f"={HIDDEN}" in text


def without_pieces_of(address: str, text: str) -> str:
    """Hide an address's password in a library's message, which may quote only a piece of it."""
    secrets = [found[0].partition(":")[2] or found[0] for found in _USER_INFO.finditer(address)]
    secrets += [found[0].removeprefix(found[1]) for found in _QUERY_VALUE.finditer(address)]
    text = without_passwords(text)
    for piece in re.findall(r"[^\W_]+", " ".join(secrets)):
        text = re.sub(
            rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])", HIDDEN, text, flags=re.IGNORECASE
        )
    return text
