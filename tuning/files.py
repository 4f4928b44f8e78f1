"""Write a file whole or not at all."""
from collections.abc import Callable
from pathlib import Path


def replace_file(path: Path, write: Callable[[str], object]) -> None:
    partial = path.with_suffix(".partial")
    write(str(partial))
    partial.replace(path)
