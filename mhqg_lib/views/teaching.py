"""What the lessons use to show the library's own code and to check exercises."""

import inspect
import math
import textwrap
from typing import Any

from IPython.display import Markdown


def show_source(*objects: Any) -> Markdown:
    """Functions or classes as they stand in the library, so that a lesson cannot drift from the code."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(found)) for found in objects)
    return Markdown(f"```python\n{code}```")


def self_check(yours: Any, expected: Any) -> None:
    """Compare an exercise's result. It never raises, so a notebook runs through with exercises left open."""
    if yours is None:
        print("Not attempted yet.")
    elif yours == expected or (isinstance(expected, float) and math.isclose(yours, expected, rel_tol=1e-4)):
        print("Correct.")
    else:
        print(f"Not yet: yours is {yours!r}, and it should be {expected!r}.")
