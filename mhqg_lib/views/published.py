"""What the papers report, to stand beside a run's results. The two never share a setting."""

from typing import Any, NamedTuple

import pandas as pd


class Claim(NamedTuple):
    method: str
    control: str
    dataset: str
    bleu4: float
    control_bleu4: float
    setting: str


CLAIMS = (
    Claim(
        "Ruby",
        "PlainConstrained",
        "musique",
        30.04,
        27.50,
        "RUBY, Table 1: MixQG-base, 13,459 questions, GPT-4o-mini plans",
    ),
    Claim(
        "Ruby",
        "PlainConstrained",
        "hotpotqa",
        36.75,
        33.73,
        "RUBY, appendix: MixQG-base, 1,000 questions, GPT-4o-mini plans",
    ),
    Claim(
        "Dpkg", "Plain", "hotpotqa", 22.74, 16.77, "DPKG, Table 2, Full, hard: BART, 89,947 questions, beam 8"
    ),
    Claim("TwoStage", "Plain", "hotpotqa", 19.89, 16.77, "DPKG, Table 2, Full: TS-BART, 89,947 questions"),
    Claim("Cycle", "Plain", "hotpotqa", 20.51, 18.27, "CycleQAG: T5, all of HotpotQA and SQuAD"),
)


def beside_published(results: dict[str, Any]) -> pd.DataFrame:
    """BLEU-4 of each paper's method and its control: published, and in the first experiment with each."""
    rows = []
    for claim in CLAIMS:
        own, control = (
            next((e for e in results["experiments"] if _is(results, e, method, claim.dataset)), None)
            for method in (claim.method, claim.control)
        )
        if own and control:
            size = results["datasets"][own["dataset"]]["splits"]["train"]["count"]
            ours = (
                f"{own['backbone'].rpartition('/')[2]}, {size:,} questions, beam {own['decoding']['beams']}"
            )
            for role, experiment, published in (
                ("control", control, claim.control_bleu4),
                ("method", own, claim.bleu4),
            ):
                found = experiment["metrics"]["bleu4"]
                measured = [found[name] for name in ("mean", "low", "high")]
                rows.append(
                    [
                        f"{own['dataset']}/{own['name']}",
                        role,
                        experiment["name"],
                        published,
                        *measured,
                        claim.setting,
                        ours,
                    ]
                )
    columns = [
        "claim",
        "role",
        "experiment",
        "published",
        "measured",
        "low",
        "high",
        "published setting",
        "measured setting",
    ]
    return pd.DataFrame(rows, columns=columns).set_index(
        ["claim", "published setting", "measured setting", "role"]
    )


def _is(results: dict[str, Any], experiment: dict[str, Any], method: str, source: str) -> bool:
    dataset = results["datasets"][experiment["dataset"]]
    same = (dataset["source"], dataset["setting"]) == (source, "gold_paragraphs")
    return same and experiment["method"] == method and "bleu4" in experiment["metrics"]
