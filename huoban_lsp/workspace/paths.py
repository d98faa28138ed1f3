"""The one spelling of a path, by which a file is known everywhere."""

import os


def real_path(path: str) -> str:
    return os.path.realpath(path)
