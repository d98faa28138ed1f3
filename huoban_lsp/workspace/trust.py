"""Whether this process may run `git`. Only an editor's untrusted workspace forbids it."""

_is_trusted = True


def set_trusted(value: bool) -> None:
    global _is_trusted
    _is_trusted = value


def is_trusted() -> bool:
    return _is_trusted
