"""Ways to learn from monolingual captions."""

from pathlib import Path

from harness.reproduce.captions import BACKWARD, FORWARD, Captions
from harness.reproduce.lab import Lab, Result
from harness.reproduce.study import Settings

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
        return captions.after(parent, 1_200, {}, dropout=0.2)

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
    return captions.report({"XLM": run}, "XLM")


def lm_prior(lab: Lab) -> Result:
    """a language model as a prior, and fused in two ways, against the pairs alone"""
    captions = Captions(lab)
    aids = {"language_model": captions.language_model}
    fused = captions.test.given("--lm", captions.language_model)

    def tuned(task: Settings, **model: object) -> Path:
        return captions.after(
            captions.first, 400, task, dropout=0.3, stage=None, aids=aids, **model
        )

    return captions.report(
        {
            "Prior": tuned({**FORWARD, "prior": 0.5}),
            "Shallow fusion": (captions.baseline, fused),
            "PostNorm": (tuned(FORWARD, fusion=True), fused),
        },
        "Prior",
    )


def probabilistic(lab: Lab) -> Result:
    """sampled sources, with REINFORCE for the direction that samples them, against the pairs"""
    captions = Captions(lab)
    run = captions.after(
        captions.first,
        800,
        {},
        {**FORWARD, "kind": "probabilistic", "weight": 2},
        stage={"kl_warmup": 400},
        aids={"language_model": captions.language_model},
    )
    plain = _round(captions, search="sample")
    return captions.report({"Probabilistic": run, "Plain sampling": plain}, "Probabilistic")


def co_training(lab: Lab) -> Result:
    """two directions with a latent vector, which complete each other's text, against the pairs"""
    captions = Captions(lab)
    stage = {**_CURRENT, "posterior": "both", "kl_warmup": 300, "free_bits": 2}
    return captions.report(
        {
            "Co-training": captions.after(
                captions.first, 1_200, *_BOTH_WAYS, stage=stage, latent=32
            ),
            "No latent vector": captions.after(captions.first, 1_200, *_BOTH_WAYS, stage=_CURRENT),
        },
        "Co-training",
    )
