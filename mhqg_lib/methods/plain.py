"""The control for every other method: the backbone, fine-tuned on passages and answer."""

from mhqg_lib.examples import HOP_GRAPHS, Example, mentions
from mhqg_lib.methods.base import Method
from mhqg_lib.settings import Settings


class Plain(Method):
    class Options(Settings):
        titles: bool = True
        """Show each passage's title."""

    def prompt(self, example: Example) -> str:
        # A question starts from the other passages and ends at the answer, so show them in that order.
        passages = sorted(example.passages, key=lambda passage: mentions(passage.text, example.answer))
        texts = [f"{p.title}: {p.text}" if p.title and self.options.titles else p.text for p in passages]
        numbered = " ".join(f"[{number}] {text}" for number, text in enumerate(texts, 1))
        return f"Write a question. Answer: {example.answer}. Passages: {numbered}"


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
