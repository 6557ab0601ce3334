"""Training to the end, with scores on the test sets."""

from gpu_checks.session import Json, Row, Session

ROBT = [{"kind": "translate"}, {"kind": "robt"}]
# What docs/opus100.md gives for the same job on a CPU, and about the spread between seeds.
CPU_SUPERVISED, CPU_ZERO_SHOT, SEED_SPREAD = 30.27, 21.23, 0.5


def _evaluate(session: Session, name: str, corpus: str, beam: int) -> Json:
    command = ["gourmet", "evaluate", session.work / name, session.work / corpus]
    return session.run_for_json(f"{name}-scores", *command, "--beam", beam, "--json")


def _describe(scores: Json) -> str:
    supervised, zero_shot = scores["supervised"], scores["zero_shot"]
    return (
        f"BLEU {supervised['bleu']:.2f}, zero-shot {zero_shot['bleu']:.2f} "
        f"({zero_shot['on_target']:.0f}% on target)"
    )


def main_job(session: Session) -> list[Row]:
    options = {
        "model": {"preset": "tiny"},
        "train": {"batch_tokens": 1700},
        "stages": [{"steps": 2000}, {"steps": 1000, "tasks": ROBT}],
    }
    config = session.configure("main-job", "m30k", options)
    session.run("main-job", "gourmet", "train", config, "--pool", 1)
    last = session.steps("main-job")[-1]
    scores = _evaluate(session, "main-job", "m30k", beam=1)
    level = (
        scores["supervised"]["bleu"] > CPU_SUPERVISED - SEED_SPREAD
        and scores["zero_shot"]["bleu"] > CPU_ZERO_SHOT - SEED_SPREAD
    )
    from_pool = last["pool_tokens"] / last["synthetic_tokens"]
    return [
        Row("multi30k-zero", _describe(scores), f"{CPU_SUPERVISED}, {CPU_ZERO_SHOT}", level),
        Row("multi30k-zero, time", f"{last['seconds']:.1f} s, {from_pool:.0%} of ROBt by the pool"),
    ]


def mini100(session: Session) -> list[Row]:
    stages: list[Json] = [{"steps": 6000}, {"steps": 600, "tasks": ROBT}]
    rows = []
    for count, name in ((1, "mini100, small"), (2, "mini100, after ROBt")):
        options = {
            "model": {"preset": "small"},
            "train": {"batch_tokens": 16000},
            "validation": {"every": 3000},
            "checkpoint": {"every": 3000},
            "stages": stages[:count],
        }
        session.run("small", "gourmet-worker", session.configure("small", "mini100", options))
        seconds = session.steps("small")[-1]["seconds"]
        scores = _evaluate(session, "small", "mini100", beam=4)
        rows.append(Row(name, f"{_describe(scores)} at {seconds:.0f} s"))
    return rows
