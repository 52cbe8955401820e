"""The control for every other method: the backbone, fine-tuned on passages and answer."""

from mhqg_lib.examples import HOP_GRAPHS, Example
from mhqg_lib.methods.base import Method, numbered_passages
from mhqg_lib.settings import Settings


class Plain(Method):
    class Options(Settings):
        titles: bool = True
        """Show each passage's title."""

    def prompt(self, example: Example) -> str:
        passages = numbered_passages(example, self.options.titles)
        return f"Write a question. Answer: {example.answer}. Passages: {passages}"


class PlainConstrained(Plain):
    """RUBY's control: the same constraints as plain text, with no plan, sub-questions or projection."""

    uses = ("intent", "entity", "hop_type")
    lesson = "05"

    def prompt(self, example: Example) -> str:
        shape = example.hop_type and HOP_GRAPHS[example.hop_type].description
        constraints = {"Intent": example.intent, "Entity": example.entity, "Type": shape}
        return "".join(f"{name}: {text}. " for name, text in constraints.items() if text) + super().prompt(
            example
        )
