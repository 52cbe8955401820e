"""What the explorer's tabs share."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w

from mhqg_lib.errors import KitError
from mhqg_lib.views.explorer.panels import note

WIDE = {"width": "auto", "max_width": "72em"}


def row(*children: w.Widget) -> w.Box:
    return w.Box(children, layout={"flex_flow": "row wrap", "align_items": "center", "grid_gap": "0 1em"})


def choice(label: str, options: Any) -> w.Dropdown:
    return w.Dropdown(
        description=label, options=options, layout={"width": "auto"}, style={"description_width": "auto"}
    )


def guarded(target: w.HTML, action: Callable[[], Any]) -> Callable[..., None]:
    """A callback that shows its fault in `target`. Jupyter would only log it, and Voilà would drop it."""

    def call(*_: Any) -> None:
        try:
            action()
        except Exception as error:
            target.value = note(
                f"✗ {error}" if isinstance(error, KitError) else f"✗ {type(error).__name__}: {error}"
            )

    return call


def button(label: str, target: w.HTML, action: Callable[[], Any]) -> w.Button:
    made = w.Button(description=label, layout={"width": "auto", "align_self": "flex-start"})
    made.on_click(guarded(target, action))
    return made
