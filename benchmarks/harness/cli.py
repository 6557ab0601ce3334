"""The command line of benchmarks/run."""

import argparse
import dataclasses
import json
import os
import shutil
import signal
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from harness import report
from harness.ceiling import measure_ceiling
from harness.errors import CannotRunError
from harness.files import empty_folder, say
from harness.measures import GROUPS, MEASURES
from harness.options import ROOT, Options
from harness.runner import Runner

_PEERS = ("fairseq", "eole", "marian", "ctranslate2", "fast_align")


def _count(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _peers(text: str) -> tuple[str, ...]:
    names = () if text == "none" else tuple(text.split(","))
    if not set(names) <= set(_PEERS):
        raise argparse.ArgumentTypeError(f"choose from {','.join(_PEERS)}, or none")
    return names


def _measures(text: str) -> tuple[str, ...]:
    if text not in MEASURES and text not in GROUPS:
        raise argparse.ArgumentTypeError(f"no measure is named {text!r}; --help lists them")
    return GROUPS.get(text, (text,))


def _path(text: str) -> Path:
    return Path(text).resolve()


def add_common_options(parser: argparse.ArgumentParser) -> None:
    """Those that benchmarks/reproduce has too."""
    cores = len(os.sched_getaffinity(0))
    option = partial(_add_option, parser)
    option("--data", _path, ROOT.parent / "shared/data", "folder of the data sets")
    option("--cache", _path, ROOT / "build/benchmarks", "folder for prepared data and results")
    option("--gourmet", _path, ROOT / "build/bin/gourmet", "the program to measure")
    option("--cores", _count, cores, "cores that each side uses")
    option("--ranks", _count, cores, "Gourmet's ranks, which share the cores as threads")
    parser.add_argument(
        "--refresh", action="store_true", help="make Gourmet's cached corpora and models again"
    )


def options_from(parser: argparse.ArgumentParser, flags: argparse.Namespace) -> Options:
    """Also acts on --refresh, and has SIGTERM stop the running side too."""
    names = {field.name for field in dataclasses.fields(Options)}
    options = Options(**{name: value for name, value in vars(flags).items() if name in names})
    if options.cores % min(options.ranks, options.cores):
        parser.error(f"--ranks must divide the {options.cores} cores")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if flags.refresh:
        shutil.rmtree(options.gourmet_cache, ignore_errors=True)
    return options


def _add_option(
    parser: argparse.ArgumentParser,
    flag: str,
    kind: Callable[[str], object],
    default: object,
    text: str,
) -> None:
    parser.add_argument(flag, type=kind, default=default, help=f"{text} (%(default)s)")


def _parser() -> argparse.ArgumentParser:
    listing = [f"  {name:16} {measure.__doc__}" for name, measure in MEASURES.items()]
    parser = argparse.ArgumentParser(
        prog="benchmarks/run",
        description="Measures Gourmet beside its peers, which are installed on first use.",
        epilog="measures:\n" + "\n".join(listing),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    option = partial(_add_option, parser)
    parser.add_argument(
        "measures",
        nargs="*",
        type=_measures,
        metavar="MEASURE",
        help="a name below, `wide`, `scale` or `targets` (the default: all the others)",
    )
    add_common_options(parser)
    option("--peers", _peers, ",".join(_PEERS), "peers to run, or `none`")
    option("--rounds", _count, Options.rounds, "runs of each side; the table shows medians")
    option("--base-tokens", _count, Options.base_tokens, "target tokens in a step of `base`")
    option("--bleu-steps", _count, Options.bleu_steps, "Gourmet's steps in time-to-bleu")
    parser.add_argument(
        "--pool-precision",
        choices=("int8", "fp32"),
        default=Options.pool_precision,
        help="Gourmet's precision in `pool` (%(default)s)",
    )
    parser.add_argument(
        "--estimate-fairseq",
        action="store_true",
        help="in time-to-bleu, extrapolate fairseq's time from a short run",
    )
    parser.add_argument(
        "--compile-eole",
        action="store_true",
        help="let Eole use torch.compile, which starts slowly",
    )
    parser.add_argument("--json", type=_path, help="file for the results (CACHE/results/TIME.json)")
    return parser


def main() -> int:
    """Returns 1 if one of Gourmet's own sides could not run. A missed target is no failure."""
    parser = _parser()
    flags = parser.parse_args()
    options = options_from(parser, flags)
    names = dict.fromkeys(name for group in flags.measures or [GROUPS["targets"]] for name in group)
    started = datetime.now(UTC)
    results = flags.json or options.cache / "results" / f"{started:%Y%m%d-%H%M%S}.json"
    empty_folder(options.scratch)

    try:
        ceiling = measure_ceiling(options.cores)
    except CannotRunError as error:
        say(f"cannot measure the ceiling: {error}")
        return 1
    runner = Runner(options, ceiling.flops / options.cores)
    rows = [row for name in names for row in MEASURES[name](options)]
    interrupted = False
    try:
        for row in rows:
            runner.run(row)
    except KeyboardInterrupt:
        interrupted = True
        say("interrupted: the results are partial")

    machine = f"{report.processor()}, {options.cores} cores"
    print(f"{machine}; ceiling {ceiling.flops / 1e9:.0f} GFLOP/s ({ceiling.library})\n")
    print(report.table(runner, rows))
    record = {
        "started": started.isoformat(timespec="seconds"),
        "machine": machine,
        "ceiling": ceiling._asdict(),
        "options": dataclasses.asdict(options),
        "rows": [report.record(runner, row) for row in rows],
    }
    results.parent.mkdir(parents=True, exist_ok=True)
    results.write_text(json.dumps(record, indent=2, default=str) + "\n")
    say(f"saved {results}")
    return int(interrupted or any(runner.series(row.ours).error for row in rows))
