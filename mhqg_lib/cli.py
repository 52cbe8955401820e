"""The `mhqg` command. Each subcommand imports what it needs, so that the light ones start at once."""

import argparse
import io
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from mhqg_lib.errors import KitError

SETTINGS = ("gold_paragraphs", "supporting_sentences", "distractor")


def _open_run(args: argparse.Namespace) -> Any:
    from mhqg_lib.runs.params import merged
    from mhqg_lib.runs.profiles import load_params, parse_yaml
    from mhqg_lib.runs.run import Run

    changes: dict[str, Any] = {}
    for pair in args.set:
        key, equals, value = pair.partition("=")
        if not equals:
            raise KitError(f"--set takes KEY=VALUE, such as training.epochs=2, not '{pair}'.")
        changes = merged(changes, {key.strip(): parse_yaml(value, f"--set {key}")})
    options = {name: getattr(args, name) for name in ("data_dir", "out", "seeds", "select")}
    return Run(load_params(args.profile, changes | {name: v for name, v in options.items() if v is not None}))


def _run(args: argparse.Namespace) -> None:
    from mhqg_lib.files import read_json
    from mhqg_lib.runs.inputs import REPORT, RESULTS
    from mhqg_lib.runs.runner import RESULTS_LESSON, find_notebooks, run_notebooks
    from mhqg_lib.views.tables import caveats, scores_table

    run, notebooks = _open_run(args), find_notebooks(args.only.replace(",", " ").split())
    run_notebooks(run, notebooks)
    if run.experiments and any(path.name.startswith(RESULTS_LESSON) for path in notebooks):
        results = read_json(run.folder / RESULTS)
        print("", scores_table(results).to_string(), "", *caveats(results), sep="\n")
        print(f"Report: {run.folder / REPORT}")


def _doctor(args: argparse.Namespace) -> None:
    from mhqg_lib.runs.doctor import machine_report

    run = _open_run(args)
    for name, value in machine_report().items():
        print(f"{name:22} {value}")
    if problems := run.problems():
        raise KitError("\n- ".join([f"'{args.profile}' cannot run yet:", *problems]))
    print(f"\n'{args.profile}' has all it needs.")


def _inspect(args: argparse.Namespace) -> None:
    from mhqg_lib.data import read_examples

    reading = read_examples(args.file, setting=args.setting)
    for example in reading.examples if args.json else ():
        print(json.dumps(example.to_record(), ensure_ascii=False))
    print(reading.summary(), file=sys.stderr if args.json else sys.stdout)


def _score(args: argparse.Namespace) -> None:
    from mhqg_lib.scoring import ScoringSettings, score_file
    from mhqg_lib.settings import checked

    options = {
        name: value for name in ("metrics", "recipe", "bertscore_model") if (value := getattr(args, name))
    }
    scores = score_file(args.file, checked(ScoringSettings, options, "score"))
    if args.json:
        print(json.dumps({metric: score.value for metric, score in scores.items()}))
    for metric, score in scores.items():
        print(
            f"{metric:10}{score.value:6.2f}  {score.signature}", file=sys.stderr if args.json else sys.stdout
        )


def _generate(args: argparse.Namespace) -> None:
    from mhqg_lib.runs.generate_file import generate_file

    options = {name: getattr(args, name) for name in ("count", "setting", "trust_code")}
    counts = generate_file(args.file, args.out, args.model, **options)
    print(f"{args.out}: " + ", ".join(f"{count:,} {label}" for label, count in counts.items()))


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of 1 or more, not '{text}'")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mhqg", description="A research kit for multi-hop question generation."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: Callable[[argparse.Namespace], None], purpose: str) -> Any:
        subparser = commands.add_parser(name, help=purpose, description=purpose)
        subparser.set_defaults(action=action)
        return subparser.add_argument

    run = command("run", _run, "run the notebooks: train, generate, score and report")
    doctor = command("doctor", _doctor, "show what this machine has, and what a profile still needs")
    for add in (run, doctor):
        add(
            "profile",
            nargs="?",
            default="quick",
            help="smoke, quick (default), workshop, study, or a YAML file",
        )
        add("--data-dir", metavar="DIR", help="a folder with the published data sets (default: the Hub)")
        add("--out", metavar="DIR", help="the run folder (default: outputs/PROFILE)")
        add("--experiments", dest="select", metavar="a,b", help="only these, as NAME or DATASET/NAME")
        add("--seeds", metavar="1,2,3", help="run each experiment once with each seed")
        add("--set", action="append", default=[], metavar="KEY=VALUE", help="such as training.epochs=2")
    run("--only", default="", metavar="NN", help="only these notebooks, such as 03 or 03,10")

    add = command("inspect", _inspect, "show what the kit reads from a data file")
    add("file", type=Path)
    add("--setting", choices=SETTINGS, default=SETTINGS[0], help="which passages to keep")
    add("--json", action="store_true", help="print the kit's own records, one a line")

    add = command("score", _score, "score records that have a prediction and a reference")
    add("file", type=Path)
    add(
        "--metrics",
        metavar="a,b",
        help="of bleu1 to bleu4, rouge_l, meteor, bertscore (default: the first five)",
    )
    add("--recipe", help="default, cased, or tokenised for text that is already split into tokens")
    add("--bertscore-model", metavar="MODEL", help="default: FacebookAI/roberta-large")
    add("--json", action="store_true", help="print {metric: value}")

    add = command("generate", _generate, "write a question for each record of a file")
    add("file", type=Path)
    add("--out", type=Path, required=True, metavar="FILE", help="a .jsonl file to write")
    add("--model", type=Path, required=True, metavar="DIR", help="such as outputs/quick/models/starter/plain")
    add("--count", type=_positive, metavar="N", help="only the first N records")
    add("--setting", choices=SETTINGS, help="which passages the model sees (default: as in its training)")
    add("--trust-code", action="store_true", help="allow a model folder that holds its own Python method")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    args = _parser().parse_args(argv)
    try:
        args.action(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (KitError, OSError) as error:
        print(f"mhqg: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nmhqg: interrupted. Run the same command again to resume.", file=sys.stderr)
        return 130
    return 0
