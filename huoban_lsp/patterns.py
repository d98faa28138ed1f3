"""Regular expressions that are compiled at their first use."""

import re
from typing import Any, AnyStr, cast


class LazyPattern:
    """Has the methods of a compiled pattern. Each is looked up once, and then kept."""

    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)
        return value


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """For a module's constants. A command uses few of them, and compiling all slows its start."""
    return cast(re.Pattern[AnyStr], LazyPattern(source, flags))
