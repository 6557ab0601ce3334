"""Saves small random models as `transformers` does, and prints what it computes with them.

Usage: transformers_oracle.py TEXT OUT. TEXT holds the toy corpus.
"""

import io
import json
import sys
from pathlib import Path

import sentencepiece
import torch
import transformers

TEXT, OUT = Path(sys.argv[1]), Path(sys.argv[2])
SHAPE = {
    "d_model": 32,
    "encoder_layers": 2,
    "decoder_layers": 3,
    "encoder_ffn_dim": 40,
    "decoder_ffn_dim": 40,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 4,
    "scale_embedding": True,
}
STEPS = 7


def lines(name):
    return (TEXT / name).read_text().splitlines()


def learn_pieces(path, kind, *names):
    model = io.BytesIO()
    sentences = (line for name in names for line in lines(name))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=sentences,
        model_writer=model,
        vocab_size=60,
        hard_vocab_limit=False,
        model_type=kind,
        minloglevel=2,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [processor.id_to_piece(i) for i in range(3, len(processor))]


def write_vocabulary(folder, pieces):
    (folder / "vocab.json").write_text(
        json.dumps({p: i for i, p in enumerate(dict.fromkeys(pieces))})
    )
    return str(folder / "vocab.json")


def randomised(model):
    torch.manual_seed(1)
    for name, values in model.state_dict().items():
        if "embed_positions" not in name:
            values.normal_(1 if "layer_norm.weight" in name else 0, 0.2)
    return model.eval()


def marian(folder, tags, activation):
    source = learn_pieces(
        folder / "source.spm", "unigram", "opus.de-en-train.en", "opus.de-en-train.de"
    )
    target = learn_pieces(
        folder / "target.spm", "bpe", "opus.de-en-train.de", "opus.en-fr-train.fr"
    )
    vocabulary = write_vocabulary(
        folder, ["</s>", "<unk>", *tags, *target, *source, "<pad>"]
    )
    spm = (str(folder / "source.spm"), str(folder / "target.spm"))
    tokenizer = transformers.MarianTokenizer(
        *spm, vocabulary, source_lang="en", target_lang="de"
    )
    pad = len(tokenizer) - 1
    config = transformers.MarianConfig(
        vocab_size=pad + 1,
        pad_token_id=pad,
        decoder_start_token_id=pad,
        eos_token_id=0,
        activation_function=activation,
        **SHAPE,
    )
    return tokenizer, randomised(transformers.MarianMTModel(config))


def fairseq_model(size):
    return randomised(
        transformers.M2M100ForConditionalGeneration(
            transformers.M2M100Config(vocab_size=size, **SHAPE)
        )
    )


def fairseq_pieces(folder):
    return learn_pieces(
        folder / "sentencepiece.bpe.model",
        "bpe",
        "opus.de-en-train.en",
        "opus.de-en-train.de",
        "opus.en-fr-train.fr",
    )


def m2m100(folder):
    vocabulary = write_vocabulary(
        folder, ["<s>", "<pad>", "</s>", "<unk>", *fairseq_pieces(folder)[::-1]]
    )
    tokenizer = transformers.M2M100Tokenizer(
        vocabulary,
        str(folder / "sentencepiece.bpe.model"),
        src_lang="en",
        tgt_lang="de",
    )
    return tokenizer, fairseq_model(max(tokenizer.lang_code_to_id.values()) + 9)


def nllb(folder):
    fairseq_pieces(folder)
    tokenizer = transformers.NllbTokenizer.from_pretrained(
        folder,
        additional_special_tokens=["ace_Arab", "deu_Latn", "eng_Latn"],
        src_lang="eng_Latn",
        tgt_lang="deu_Latn",
    )
    return tokenizer, fairseq_model(len(tokenizer) + 2)


@torch.no_grad()
def describe(tokenizer, model, languages, prefix=""):
    sources = [*lines("opus.de-en-test.en")[:3], "ａｂｃ  ☃☃ bbc."]
    cases = []
    start, end, pad = (
        getattr(model.config, f"{n}_token_id") for n in ("decoder_start", "eos", "pad")
    )
    is_marian = model.config.model_type == "marian"
    for source, target in zip(sources, lines("opus.de-en-test.de"), strict=False):
        batch = tokenizer(prefix + source, text_target=target, return_tensors="pt")
        labels = batch["labels"][0].tolist()

        def logits_after(tokens, source_ids=batch["input_ids"]):
            return model(source_ids, decoder_input_ids=torch.tensor([tokens])).logits[0]

        def barred(logits, *tokens):
            return logits.index_fill(
                -1,
                torch.tensor([*tokens, *([pad] * is_marian)], dtype=torch.long),
                -1e9,
            )

        inputs = [start, *labels[:-1]]
        logits = logits_after(inputs)
        given = 0 if is_marian else 1
        chosen = barred(logits).log_softmax(-1)[range(len(labels)), labels]
        greedy = inputs[: given + 1]
        for _ in range(STEPS):
            greedy.append(int(barred(logits_after(greedy)[-1], end).argmax()))
        cases.append(
            {
                "source": source,
                "target": target,
                "source_tokens": batch["input_ids"][0].tolist(),
                "decoder_tokens": inputs,
                "logits": logits.tolist(),
                "log_probability": float(chosen[given:].sum()),
                "greedy": greedy[given + 1 :],
            }
        )
    return {"from": languages[0], "to": languages[1], "cases": cases}


def save_pickled(model, folder, zipped):
    model.config.save_pretrained(folder)
    torch.save(
        model.state_dict(),
        folder / "pytorch_model.bin",
        _use_new_zipfile_serialization=zipped,
    )


def main():
    transformers.logging.disable_progress_bar()
    made = {
        "marian": (*marian(OUT / "marian", [], "swish"), ("en", "de")),
        "marian-tagged": (
            *marian(OUT / "marian-tagged", [">>fr<<", ">>de<<"], "relu"),
            ("en", "de"),
            ">>de<< ",
        ),
        "m2m100": (*m2m100(OUT / "m2m100"), ("en", "de")),
        "nllb": (*nllb(OUT / "nllb"), ("eng_Latn", "deu_Latn")),
    }
    for name, (tokenizer, model, *_) in made.items():
        tokenizer.save_pretrained(OUT / name)
        if name in ("marian-tagged", "m2m100"):
            save_pickled(model, OUT / name, zipped=name == "m2m100")
        else:
            model.save_pretrained(
                OUT / name, max_shard_size="100KB" if name == "nllb" else "1GB"
            )
    print(json.dumps({name: describe(*parts) for name, parts in made.items()}))


main()
