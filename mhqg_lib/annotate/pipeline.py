"""Entity, intent, plan and sub-questions for a list of examples, with a count of where each came from."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from mhqg_lib.annotate import prompted
from mhqg_lib.annotate.graphs import fits_graph
from mhqg_lib.annotate.intents import CONCISE_WORDS, INTENT_WORDS, concise, rule_intent
from mhqg_lib.annotate.links import plan_by_links
from mhqg_lib.annotate.names import choose_entity, question_names
from mhqg_lib.annotate.settings import ConstraintSettings
from mhqg_lib.annotate.sub_questions import from_decomposition
from mhqg_lib.errors import KitError
from mhqg_lib.examples import Example
from mhqg_lib.llm import Client

PLANNER_SEES = ("hop_type", "entity", "intent")
"""All that a planner gets beside the passages and the answer."""


def annotate(
    examples: Sequence[Example], settings: ConstraintSettings, client: Client | None, *, labels: bool
) -> tuple[list[Example], dict[str, int]]:
    """Every example with its entity, intent and plan, and with `labels` its sub-questions; and the counts."""
    _check(examples, settings, client)
    done = list(examples)
    counts: Counter[str] = Counter()

    def settle(
        field: str, source: str, rule: Callable[[Example], Any], ask: Callable[..., list[Any]]
    ) -> None:
        """Set `field` from the record or the LLM, as `source` says, and by `rule` where they give nothing."""
        name = field.replace("_", "-")
        seen = [e.for_generation(PLANNER_SEES) for e in done] if field == "plan" else done
        given = {n: getattr(e, field) for n, e in enumerate(seen) if source in ("auto", "given")}
        if source == "llm":
            asked = [n for n, e in enumerate(seen) if e.question or field == "plan"]
            given = dict(zip(asked, ask([seen[n] for n in asked], client), strict=True))
            counts[f"{name}: no usable LLM reply"] += list(given.values()).count(None)
        for n, example in enumerate(seen):
            value = given.get(n) or rule(example)
            origin = "by rule" if not given.get(n) else "by LLM" if source == "llm" else "from the record"
            counts[f"{name}: {origin if value else 'none'}"] += 1
            done[n] = done[n].model_copy(update={field: value})

    def entity(example: Example) -> str | None:
        names = [] if settings.entity == "none" else question_names(example)
        return choose_entity(names, example, settings.seed)

    def ask_entities(asked: list[Example], client: Client) -> list[str | None]:
        found = zip(prompted.ask_names(asked, client), asked, strict=True)
        return [choose_entity(names or (), example, settings.seed) for names, example in found]

    def ask_intents(asked: list[Example], client: Client) -> list[str | None]:
        return prompted.ask_intents(asked, client, CONCISE_WORDS if settings.concise_intent else INTENT_WORDS)

    settle("entity", settings.entity, entity, ask_entities)
    settle("intent", settings.intent, lambda e: rule_intent(e, e.question or ""), ask_intents)
    if settings.concise_intent:
        done[:] = [e.model_copy(update={"intent": concise(e.intent or "")}) for e in done]
    settle("plan", settings.planner, plan_by_links, prompted.ask_plans)
    counts["plan: a chain, since no hop graph fits the passages"] = sum(not fits_graph(e) for e in done)
    if labels:
        settle("sub_questions", settings.sub_questions, from_decomposition, prompted.ask_sub_questions)
    return done, dict(sorted((+counts).items()))


def _check(examples: Sequence[Example], settings: ConstraintSettings, client: Client | None) -> None:
    if settings.needs_llm and client is None:
        raise KitError("The constraints ask for an LLM, but none is set. Set `llm.base_url` and `llm.model`.")
    if settings.intent == "given" and (missing := [e.id for e in examples if not e.intent]):
        raise KitError(
            f"{len(missing)} of {len(examples)} examples have no intent, the first being '{missing[0]}'. "
            "Add them to the records or to intents.jsonl, or set `constraints.intent: auto`."
        )
