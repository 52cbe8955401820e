"""A case as HTML. All text is escaped, colours are the page's own, and no mark relies on colour alone."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import Any

from markupsafe import Markup

from mhqg_lib.annotate.names import key
from mhqg_lib.examples import END, HOP_GRAPHS, Example, mentions
from mhqg_lib.verify.hops import multi_hop
from mhqg_lib.views.cards import Cards, case_card
from mhqg_lib.views.explorer.cases import GOLD, METRICS, Cases
from mhqg_lib.views.tables import METRIC_NAMES

_BLOCK = Markup('<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.45;max-width:72em">{}</div>')
_CELL = Markup(
    '<{0} style="text-align:left;vertical-align:top;padding:.3em 1em .3em 0;'
    'border-bottom:1px solid #8884">{1}</{0}>'
)
_NODE = Markup(
    '<div style="border:1px solid #888;border-radius:6px;padding:.15em .6em;margin:.15em 0">{}</div>'
)
_ROW = Markup('<div style="display:flex;align-items:center;justify-content:{};gap:.5em">{}</div>')
_ADDED = Markup('<b style="background:#de8f0540">{}</b>')
_MISSED = Markup('<del style="opacity:.6">{}</del>')
_PAGE = Markup("""<!doctype html><html lang="en" style="color-scheme:light dark"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title><body style="font:16px system-ui;margin:2em">{}""")


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Markup:
    lines = [
        [_CELL.format("th", Markup("<nobr>{}</nobr>").format(name)) for name in header],
        *([_CELL.format("td", c) for c in row] for row in rows),
    ]
    body = Markup().join(Markup("<tr>{}</tr>").format(Markup().join(cells)) for cells in lines if cells)
    return _BLOCK.format(
        Markup('<table style="border-collapse:collapse;margin:.5em 0">{}</table>').format(body)
    )


def note(text: object) -> Markup:
    return _BLOCK.format(Markup('<p style="white-space:pre-wrap">{}</p>').format(str(text)))


def word_differences(question: str, other: str) -> Markup:
    """`question`, with the words that `other` lacks in bold, and those that only `other` has struck out."""
    ours, theirs = question.split(), other.split()
    parts = []
    for change, a, b, c, d in SequenceMatcher(
        None, [*map(key, theirs)], [*map(key, ours)], False
    ).get_opcodes():
        if change == "equal":
            parts.append(Markup("{}").format(" ".join(ours[c:d])))
        else:
            sides = ((_MISSED, theirs[a:b]), (_ADDED, ours[c:d]))
            parts += [style.format(" ".join(words)) for style, words in sides if words]
    return Markup(" ").join(parts)


def hop_graph(example: Example) -> Markup:
    """Boxes and arrows, left to right. Without a decomposition, the passage with the answer stands last."""
    steps = [(example.passages[step.passage], f": {step.answer}") for step in example.decomposition]
    needed = [p for p in example.passages if not p.distractor]
    steps = steps or [(p, "") for p in sorted(needed, key=lambda p: mentions(p.text, example.answer))]
    if not example.hop_type or (graph := HOP_GRAPHS[example.hop_type]).hops != len(steps):
        return Markup()
    labels = {
        n: (p.title or f"Passage {example.passages.index(p) + 1}") + found
        for n, (p, found) in enumerate(steps, 1)
    }
    labels[END] = Markup("Answer: <b>{}</b>").format(example.answer)

    def drawn(node: int, side: str = "flex-end") -> Markup:
        before = Markup().join(drawn(source) for source, target in graph.edges if target == node)
        return _ROW.format(
            side, (before and Markup("<div>{}</div>→").format(before)) + _NODE.format(labels[node])
        )

    return _BLOCK.format(Markup("<i>{}</i>{}").format(graph.description, drawn(END, "flex-start")))


def verdict(failed: Sequence[str]) -> str:
    return "✗ " + "; ".join(failed) if failed else "✓"


def comparison(cases: Cases, case: int, against: str | None = None) -> Markup:
    """Every system's question, with its word differences from that of `against`."""
    rows, example = [], cases.examples[case]
    for method in (GOLD, *cases.methods):
        question, _, read = cases.attempts[method][case]
        shown = word_differences(question, cases.attempts[against][case].question) if against else question
        scores = [f"{cases.scores[method][m][case]:.0f}" if method != GOLD else "" for m in METRICS]
        hops = f"{multi_hop(example, question):g}"
        rows.append([method, shown, *scores, hops, read or "", verdict(cases.failed(method, case))])
    return table(
        ["", "Question", *map(METRIC_NAMES.__getitem__, METRICS), "Multi-hop", "Reader's answer", "Checks"],
        rows,
    )


def shown_example(cases: Cases, method: str, case: int) -> Example:
    """The case as `method` was given it, with the keywords that it wrote."""
    keywords = cases.attempts[method][case].trace.get("keywords")
    written = keywords and {
        "question_keywords": tuple(keywords.get("question", ())),
        "document_keywords": (*keywords.get("document", ()), *keywords.get("keyword", ())),
    }
    return cases.as_given(method, case).model_copy(update=written or {})


def case_view(cases: Cases, method: str, case: int, against: str | None = None) -> Cards:
    example = shown_example(cases, method, case)
    card = case_card(example.model_copy(update={"question": None}))
    return Cards(_BLOCK.format(card) + hop_graph(example) + comparison(cases, case, against))


def trace_view(example: Example, trace: dict[str, Any]) -> Markup:
    """What a method was told, and what it wrote on the way to its question."""
    told = [(name.title(), text) for name in ("entity", "intent") if (text := getattr(example, name))]
    told += [
        (f"{role.title()} keywords", "; ".join(found)) for role, found in trace.get("keywords", {}).items()
    ]
    parts = [table([], told)] if told else []
    if plan := trace.get("plan"):
        pairs = {pair["passage"]: f"{pair['question']} → {pair['answer']}" for pair in trace["sub_questions"]}
        steps = enumerate(zip(plan["order"], plan["skeleton"], strict=True), 1)
        rows = [(n, example.passages[p].title or p + 1, piece, pairs.get(p, "")) for n, (p, piece) in steps]
        parts.append(table(["Step", "Passage", "Skeleton", "Sub-question"], rows))
    if pool := trace.get("candidates"):
        header = ["Candidate", "Consensus", "Answerable", "Multi-hop", "Outcome"]
        parts.append(table(header, (_candidate(candidate, pool[0]) for candidate in pool)))
    return Markup().join(parts) or note("This method writes its question in one step.")


def _candidate(one: dict[str, Any], chosen: dict[str, Any]) -> list[str]:
    behind = [
        name.replace("_", "-")
        for name in ("consensus", "answerable", "multi_hop")
        if (one[name] or 0) < (chosen[name] or 0)
    ]
    outcome = (
        "✓ chosen"
        if one is chosen
        else verdict(one["faults"] or [f"lower {', '.join(behind)}" if behind else "a tie"])
    )
    read = "not read" if one["answerable"] is None else f"{one['answerable']:.2f}"
    return [one["question"], f"{one['consensus']:.2f}", read, f"{one['multi_hop']:g}", outcome]


def page(cases: Cases, method: str, case: int, against: str | None = None) -> str:
    """One case as a file that needs no network and runs no script."""
    body = case_view(cases, method, case, against)
    for name in cases.methods:
        if trace := cases.attempts[name][case].trace:
            body += Markup("<h3>Inside {}</h3>{}").format(name, trace_view(cases.as_given(name, case), trace))
    return _PAGE.format(f"{cases.dataset}: {cases.examples[case].id}", body)
