"""Ways to use a general English-German dictionary beside 4,000 pairs of captions."""

import json
import re
import zlib
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path

from harness.files import read_lines
from harness.process import Argument
from harness.reproduce.captions import Captions
from harness.reproduce.lab import Lab, Result, print_table
from harness.reproduce.study import Lines, Test

_COMMON_WORDS = 500


def _words(line: str) -> list[str]:
    return re.findall(r"[^\W_]+", line)


def _is_held_out(german: str) -> bool:
    return zlib.crc32(german.lower().encode()) % 2 == 0


class _Dictionary(Captions):
    @cached_property
    def file(self) -> Path:
        return self.study.data("lexicons") / "en-de.tsv.gz"

    @cached_property
    def entries(self) -> list[tuple[str, str]]:
        """German, English."""
        rows = (line.split("\t") for line in read_lines(self.file))
        return [(german, english) for english, german in rows]

    def part(self, entries: list[tuple[str, str]]) -> Path:
        return self.study.file("de-en.tsv", ["\t".join(entry) for entry in entries])

    def sentences(self, split: str) -> tuple[Lines, Lines]:
        return self.pairs[f"de-en/{split}.de"], self.pairs[f"de-en/{split}.en"]

    def glossary(self, split: str) -> Path:
        """Held-out entries for uncommon words, which each reference of the split agrees with."""
        counts = Counter(w.lower() for line in self.sentences("train")[0] for w in _words(line))
        common = {word for word, _ in counts.most_common(_COMMON_WORDS)}
        references = defaultdict(list)
        for german, english in zip(*self.sentences(split), strict=True):
            for word in _words(german):
                references[word.lower()].append(set(_words(english)))
        chosen = {
            german.lower(): (german, english)
            for german, english in self.entries
            if _is_held_out(german)
            and german.lower() not in common
            and german.lower() in references
            and all(english in words for words in references[german.lower()])
        }
        return self.part(list(chosen.values()))

    def with_terms(self, form: str) -> Path:
        seen = self.part([entry for entry in self.entries if not _is_held_out(entry[0])])
        return self.both_ways({"kind": "terms"}, aids={"lexicons": seen}, terms=form)

    def term_table(self, runs: dict[str, tuple[Path, Test]], method: str) -> Result:
        """The first run is the baseline."""
        rows = {
            name: [
                self.study.evaluate(model, test.given("--terms", self.glossary(split)), split)
                for split in ("dev", "test")
            ]
            for name, (model, test) in runs.items()
        }
        print_table(
            ["", "Dev term use", "Dev BLEU", "Test term use", "Test BLEU", "Test terms"],
            [
                [name, dev["term_use"], dev["bleu"], test["term_use"], test["bleu"], test["terms"]]
                for name, (dev, test) in rows.items()
            ],
        )
        return Result(
            "term use", next(iter(rows.values()))[1]["term_use"], rows[method][1]["term_use"]
        )


def inline_terms(lab: Lab) -> Result:
    """terms that training never marked, given inline, against a model that does not get them"""
    data = _Dictionary(lab)
    append, inline = data.with_terms("append"), data.test.given("--terms-by", "inline")
    return data.term_table(
        {
            "No terms": (data.baseline, data.test.given("--terms-by", "nothing")),
            "Append": (append, inline),
            "Replace": (data.with_terms("replace"), inline),
            "Append, and constraints": (append, data.test),
        },
        "Append",
    )


def _print_time_by_terms(data: _Dictionary) -> None:
    """The same dev sentences, with ever more of the aligner's likeliest translations as terms."""
    study = data.study
    learned = study.gourmet("lexicon", data.corpus, "--from", "de", "--to", "en").text
    cells = (line.split("\t") for line in learned.splitlines()[1:])
    entries = [(german, english) for german, english, p in cells if float(p) > 0.8][::-1]
    source = study.file("dev.de", data.sentences("dev")[0])
    rows = []
    for share in (0, 0.8, 0.95, 0.99, 1):
        terms = data.part(entries[: int(share * len(entries)) or None])
        flags: list[Argument] = [
            "--terms",
            terms,
            "--terms-by",
            "constraints" if share else "nothing",
            "--beam",
            "8",
        ]
        scores = study.evaluate(data.baseline, data.test.given(*flags), "dev")
        command: list[Argument] = ["translate", data.baseline, "--to", "en", "--stats", *flags]
        outcomes = [
            study.gourmet(*command, "--threads", study.lab.options.cores, stdin=source)
            for _ in range(3)
        ]
        seconds = min(json.loads(outcome.stderr[-1].text)["seconds"] for outcome in outcomes)
        per_sentence = scores["terms"] / len(data.sentences("dev")[0]) if share else 0.0
        rows.append([per_sentence, seconds, scores["term_use"], scores["bleu"]])
    print_table(["Terms a sentence", "Seconds", "Term use", "Dev BLEU"], rows)


def constrained_decoding(lab: Lab) -> Result:
    """terms required of the search, against the same search without; and the time that they take"""
    data = _Dictionary(lab)
    _print_time_by_terms(data)
    free = data.test.given("--terms-by", "nothing", "--beam", 8)
    runs = {"No terms": (data.baseline, free), "Constraints": (data.baseline, data.test)}
    return data.term_table(runs, "Constraints")


def _consulting(lab: Lab, form: str) -> Result:
    data = _Dictionary(lab)
    run = data.both_ways(aids={"lexicons": data.file}, lexicon=form)
    return data.report({form: (run, data.test.given("--lexicon", data.file))}, form)


def lexicon_bias(lab: Lab) -> Result:
    """the whole dictionary as a bias on the logits, against the pairs alone"""
    return _consulting(lab, "bias")


def lexicon_memory(lab: Lab) -> Result:
    """the whole dictionary as a memory behind a gate, against the pairs alone"""
    return _consulting(lab, "memory")


def dictionary_as_data(lab: Lab) -> Result:
    """its entries for the words of monolingual captions as more pairs, against the pairs alone"""
    data = _Dictionary(lab)
    german, english = ({w for line in text for w in _words(line)} for text in data.alone.values())
    useful = data.part(
        [entry for entry in data.entries if entry[0] in german and entry[1] in english]
    )
    run = data.both_ways({}, {"kind": "lexicon", "weight": 0.1}, aids={"lexicons": useful})
    return data.report({"Entries as pairs": run}, "Entries as pairs")
