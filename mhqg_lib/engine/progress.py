"""The one style of progress bar: plain text, so that it shows alike in a terminal, a notebook and a log."""

from typing import Any

from tqdm import tqdm


def progress_bar(label: str, total: int, done: int, unit: str, show: bool = True) -> Any:
    return tqdm(
        desc=label,
        total=total,
        initial=done,
        unit=unit,
        disable=not show,
        mininterval=2,
        ncols=100,
        smoothing=0.02,
    )
