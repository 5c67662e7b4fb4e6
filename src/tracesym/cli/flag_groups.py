"""The groups of flags that several commands share."""

import argparse
from collections.abc import Callable, Collection
from typing import Any


def group(
    parser: argparse.ArgumentParser,
    title: str,
    without: Collection[str],
    description: str | None = None,
    **usual: Any,
) -> Callable[..., None]:
    """Start a section of --help. Return a function that adds a flag to it, unless in `without`."""
    flags = parser.add_argument_group(title, description)

    def add(*names: str, **options: Any) -> None:
        if names[-1] not in without:
            flags.add_argument(*names, **usual | options)

    return add
