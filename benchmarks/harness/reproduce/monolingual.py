"""Ways to learn from monolingual captions."""

from functools import partial
from pathlib import Path

from harness.reproduce.captions import BACKWARD, FORWARD, Captions
from harness.reproduce.lab import Lab, Result
from harness.reproduce.study import STEP_TOKENS, Settings

_BOTH_WAYS: tuple[Settings, ...] = ({}, {"kind": "backtranslate", "weight": 2})
_CURRENT = {"teacher": "current"}


def _round(captions: Captions, real: Settings = FORWARD, **options: object) -> Path:
    synthetic = {**real, "kind": "backtranslate", "weight": 2, **options}
    return captions.after(captions.first, 800, real, synthetic)


def back_translation(lab: Lab) -> Result:
    """back-translated monolingual captions by four kinds of search, against the pairs alone"""
    captions = Captions(lab)
    runs = {s: _round(captions, search=s) for s in ("beam", "n_best", "sample", "restricted")}
    return captions.report({**runs, "restricted, tagged": _round(captions, tag=True)}, "restricted")


def iterative(lab: Lab) -> Result:
    """the same with a round in the other direction first, and a last stage on real pairs"""
    captions = Captions(lab)
    second = _round(captions, model=_round(captions, BACKWARD))
    stage = {"steps": 60, "learning_rate": 5e-4, "init": second, "tasks": FORWARD}
    return captions.report(
        {
            "One round": _round(captions, search="restricted"),
            "Two rounds": second,
            "Then real pairs": captions.study.train(captions.corpus, stage, dropout=0.1),
        },
        "Then real pairs",
    )


def mbart(lab: Lab) -> Result:
    """denoising both languages' monolingual text first, against the pairs alone"""
    captions = Captions(lab)
    stage = {"steps": 2_000, "tasks": {"kind": "autoencode", "spans": 0.35}}
    denoiser = captions.study.train(captions.corpus, stage)
    return captions.report({"mBART": captions.after(denoiser, 800, FORWARD, dropout=0.3)}, "mBART")


def pretraining(lab: Lab) -> Result:
    """the encoder and the decoder as language or cloze models first, against the pairs alone"""
    captions = Captions(lab)

    def pretrained(encoder: str, decoder: str) -> Path:
        tasks = [{"kind": encoder, "stack": "encoder"}, {"kind": decoder, "stack": "decoder"}]
        parent = captions.study.train(captions.corpus, {"steps": 2_000, "tasks": tasks})
        # From here on, as the baseline is trained.
        stage = {"steps": 1_600, "init": parent}
        both_ways = captions.study.train(captions.corpus, stage, dropout=0.2)
        return captions.after(both_ways, 400, FORWARD, dropout=0.3)

    kinds = (("cloze", "language_model"), ("language_model", "language_model"), ("cloze", "cloze"))
    return captions.report({", ".join(k): pretrained(*k) for k in kinds}, "cloze, language_model")


def xlm(lab: Lab) -> Result:
    """masked and translation language modelling, then three tasks at once, against the pairs"""
    captions = Captions(lab)
    tasks = [{"kind": "cloze", "weight": 3}, {"kind": "cloze", "pairs": True}]
    encoder = captions.study.train(captions.corpus, {"steps": 2_000, "tasks": tasks})
    parent = {"model": encoder, "encoder_as_decoder": True}
    denoising = {"kind": "autoencode", "weight": 0.3}
    run = captions.after(parent, 1_600, *_BOTH_WAYS, denoising, stage=_CURRENT)
    synthetic = {**FORWARD, "kind": "backtranslate", "weight": 2}
    last = captions.after(
        run, 800, FORWARD, synthetic, {"kind": "autoencode", "to": "en", "weight": 0.1}
    )
    return captions.report({"Both ways": run, "Then one way": last}, "Then one way")


def lm_prior(lab: Lab) -> Result:
    """a language model as a prior, and fused in two ways, against the pairs alone"""
    captions = Captions(lab)
    stage = {"steps": 1_500, "tasks": {"kind": "language_model", "to": "en"}}
    unsmoothed = {"train": {"batch_tokens": STEP_TOKENS, "label_smoothing": 0}}
    english = captions.study.train(captions.corpus, stage, aids=unsmoothed, dropout=0.2)
    aids = {"language_model": english}
    fused = captions.test.given("--lm", english)

    tuned = partial(captions.after, captions.first, 400, dropout=0.2)
    return captions.report(
        {
            "The same stage with no prior": tuned(FORWARD),
            "Prior": tuned({**FORWARD, "prior": 0.5, "prior_temperature": 2}, aids=aids),
            "Shallow fusion": (captions.baseline, fused),
            "PostNorm": (tuned(FORWARD, aids=aids, fusion=True), fused),
        },
        "Prior",
    )


def probabilistic(lab: Lab) -> Result:
    """sampled sources, with REINFORCE for the direction that samples them, against the pairs"""
    captions = Captions(lab)
    stage = {"steps": 2_000, "tasks": {"kind": "language_model"}}
    run = captions.after(
        captions.first,
        800,
        {},
        {**FORWARD, "kind": "probabilistic", "weight": 2},
        stage={"kl_warmup": 400},
        aids={"language_model": captions.study.train(captions.corpus, stage, dropout=0.1)},
    )
    plain = _round(captions, search="sample")
    return captions.report({"Probabilistic": run, "Plain sampling": plain}, "Probabilistic")


def co_training(lab: Lab) -> Result:
    """two directions with a latent vector, which complete each other's text, against the pairs"""
    captions = Captions(lab)
    stage = {**_CURRENT, "posterior": "both"}
    return captions.report(
        {
            "Co-training": captions.after(
                captions.first, 1_200, *_BOTH_WAYS, stage=stage, latent=8
            ),
            "No latent vector": captions.after(captions.first, 1_200, *_BOTH_WAYS, stage=_CURRENT),
        },
        "Co-training",
    )
