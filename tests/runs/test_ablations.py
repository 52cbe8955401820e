"""Each shipped grid of variants runs, at a tiny size. RUBY's has a test beside its method's."""

import pytest
from mock_llm import MockLlm

from mhqg_lib.runs.profiles import load_params
from mhqg_lib.runs.results import collect_results
from mhqg_lib.runs.run import Run
from mhqg_lib.views.published import beside_published
from mhqg_lib.views.report import write_report

SMALL = {"limit": {"train": 4, "validation": 2, "test": 3}}
SHRUNK = {
    "dpkg": {"options.keyword_tokens": 8},
    "two_stage": {"options.keyword_tokens": 8},
    "lora": {"backbone": "tiny-random-llama"},
    "lora_constrained": {"backbone": "tiny-random-llama"},
}


@pytest.mark.parametrize(
    ("profile", "variant", "differs_in", "published"),
    [
        ("dpkg_ablations", "no_l3", ["options.l3"], [16.77, 22.74, 16.77, 19.89]),
        ("cycle_ablations", "entropy", ["options.diversity"], [18.27, 20.51]),
        ("llm_baselines", "one_shot", ["options.shots"], []),
    ],
)
def test_every_variant_runs(tmp_path, real_data, profile, variant, differs_in, published):
    changes = {"data_dir": real_data, "out": tmp_path, "backbone": "tiny-random-t5", "source_tokens": 384}
    changes |= {"decoding.max_tokens": 4, "scoring.metrics": "bleu4", "constraints.keywords": "rules"}
    changes |= {"datasets": dict.fromkeys(load_params(profile).datasets, SMALL)}
    with MockLlm(lambda _: {"question": "Who?", "score": 4, "grounded": 1, "derivable": 0}) as mock:
        params = load_params(
            profile, changes | ({"llm": mock.settings().model_dump()} if "llm" in profile else {})
        )
        tiny = [
            e.model_copy(update={"overrides": e.overrides | SHRUNK.get(e.method, {})})
            for e in params.experiments
        ]
        run = Run(params.model_copy(update={"experiments": tiny}))
        results = collect_results(run)
        write_report(run, results)
    assert next(e for e in results["experiments"] if e["name"] == variant)["differs_in"] == differs_in
    assert beside_published(results)["published"].tolist() == published
