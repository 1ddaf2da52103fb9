"""Keeping the passwords and signatures of URLs out of ids, messages and saved files."""

import re

# A password may hold an unescaped `@`, `/` or `?`. A colon before digits alone starts a port.
USER = r"(?:[^/?#\s]*@|[^/:\[\s]*:(?!\d*(?:[/?#\s]|$))[^@\s]*@)"
# The start of a query or fragment that has a field such as `X-Amz-Signature` or `token`.
CREDENTIAL = (
    r"[?#;](?:\S*?[&;])?[\w.-]*"
    r"(?i:(?:sig|signature|token|secret|password|credential|auth|hmac|jwt|sessionid|\wkey|-key)="
    r"|key=[^&\s]{12})"  # A short, plain `key` is only a record's id.
)
# `Path` turns the two slashes of a URL into one.
URL = re.compile(r"""([A-Za-z][\w+.-]{1,30}://?)(\S*?)(?=[.,:;)'">]*(?:\s|$)|::\w+:/)""")


def without_user(url: str) -> str:
    return re.sub(rf"^([^/]*://){USER}", r"\1", url)


def split_query(scheme: str, rest: str) -> tuple[str, str]:
    """Split a URL after its path. In an object store, `?` and `#` can also be part of a name."""
    start = re.search(
        rf"\?|{CREDENTIAL}" if scheme.lower().startswith("http") else CREDENTIAL, rest
    )
    return (rest[: start.start()], rest[start.start() :]) if start else (rest, "")


def without_secrets(text: str) -> str:
    """The text with no user, password or query in any of its URLs."""
    return URL.sub(
        lambda url: url[1] + split_query(url[1], re.sub(f"^{USER}", "", url[2]))[0], text
    )
