"""Saves German-English text in each form that `prepare` reads, with Python's own writers.

Usage: text_formats.py PLAIN OUT [FORM...]
PLAIN holds SPLIT.de and SPLIT.en; OUT gets a folder for each form.
"""

import bz2
import csv
import gzip
import json
import lzma
import shutil
import sys
import tarfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import pyarrow
import pyarrow.parquet

Pairs = list[tuple[str, str]]
# A writer gets the path of the split's files without their endings.
Writer = Callable[[Pairs, Path], object]
LANGUAGES = ("de", "en")


def side(pairs: Pairs, index: int, encoding: str = "utf-8") -> bytes:
    return "".join(pair[index] + "\n" for pair in pairs).encode(encoding)


def compressed(
    ending: str,
    compress: Callable[[bytes], bytes],
    pairs: Pairs,
    stem: Path,
    encoding: str = "utf-8",
) -> None:
    for index, language in enumerate(LANGUAGES):
        Path(f"{stem}.{language}{ending}").write_bytes(compress(side(pairs, index, encoding)))


def zipped_apart(pairs: Pairs, stem: Path) -> None:
    for index, language in enumerate(LANGUAGES):
        with zipfile.ZipFile(f"{stem}.{language}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(f"{stem.name}.{language}", side(pairs, index))


def moses(pairs: Pairs, stem: Path) -> None:
    with zipfile.ZipFile(f"{stem}.de-en.txt.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("README", "Tatoeba.de-en.ids", "__MACOSX/._Tatoeba.de-en.de"):
            archive.writestr(name, "no text")
        for index, language in enumerate(LANGUAGES):
            archive.writestr(f"Tatoeba.de-en.{language}", side(pairs, index))


def opus100(pairs: Pairs, stem: Path) -> None:
    tree = stem.with_name(".tree")
    (tree / "v1.0/supervised/de-en").mkdir(parents=True, exist_ok=True)
    compressed("", bytes, pairs, tree / f"v1.0/supervised/de-en/opus.de-en-{stem.name}")
    with tarfile.open(
        stem.with_name("opus-100-corpus-v1.0.tar.gz"), "w:gz", compresslevel=1
    ) as archive:
        archive.add(tree, "opus-100-corpus")


def tsv(pairs: Pairs, stem: Path) -> None:
    Path(f"{stem}.en-de.tsv").write_text("".join(f"{en}\t{de}\n" for de, en in pairs))


def table(ending: str, header: list[str], style: dict[str, Any], pairs: Pairs, stem: Path) -> None:
    with Path(f"{stem}{ending}").open("w", newline="") as file:
        writer = csv.writer(file, **style)
        writer.writerows([header] if header else [])
        writer.writerows((i, *pair) if len(header) == 3 else pair for i, pair in enumerate(pairs))


def records(pairs: Pairs, nested: bool) -> list[dict[str, Any]]:
    texts = ({"de": de, "en": en} for de, en in pairs)
    return [{"id": str(i), **({"translation": t} if nested else t)} for i, t in enumerate(texts)]


def hub_name(stem: Path, ending: str) -> Path:
    split = "validation" if stem.name == "dev" else stem.name
    return stem.with_name(f"{split}-00000-of-00001{ending}")


def json_lines(nested: bool, pairs: Pairs, stem: Path) -> None:
    lines = (json.dumps(record, ensure_ascii=nested) + "\n" for record in records(pairs, nested))
    hub_name(stem, ".jsonl").write_text("".join(lines))


def parquet(nested: bool, pairs: Pairs, stem: Path) -> None:
    rows = pyarrow.Table.from_pylist(records(pairs, nested))
    if not nested:
        rows = rows.cast(
            pyarrow.schema([(name, pyarrow.large_string()) for name in rows.column_names])
        )
    pyarrow.parquet.write_table(
        rows, hub_name(stem, ".parquet"), row_group_size=None if nested else 70
    )


def tmx(pairs: Pairs, stem: Path) -> None:
    units = (
        f'<tu><prop type="x">no text</prop>\n<tuv xml:lang="EN"><seg>'
        f'<bpt i="1">&lt;b></bpt>{escape(en)}'
        f'</seg></tuv>\n<tuv xml:lang="de"><seg><hi>{escape(de)}</hi></seg></tuv></tu>\n'
        for de, en in pairs
    )
    head = '<?xml version="1.0"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n<tmx version="1.4"><header/>'
    Path(f"{stem}.tmx").write_text(f"{head}<body>\n{''.join(units)}</body></tmx>\n")


FORMS: dict[str, Writer] = {
    "plain": partial(compressed, "", bytes),
    "utf-16": partial(compressed, "", bytes, encoding="utf-16"),
    "gz": partial(compressed, ".gz", partial(gzip.compress, compresslevel=6)),
    "xz": partial(compressed, ".xz", partial(lzma.compress, preset=1)),
    "bz2": partial(compressed, ".bz2", bz2.compress),
    "zstd": partial(compressed, ".zst", partial(pyarrow.compress, codec="zstd", asbytes=True)),
    "zip": moses,
    "zip-apart": zipped_apart,
    "tar": opus100,
    "tsv": tsv,
    "tsv-quoted": partial(table, ".tsv", ["German", "English"], {"dialect": "excel-tab"}),
    "csv": partial(table, ".csv", ["id", "de", "en"], {}),
    "csv-semicolons": partial(table, ".de-en.csv", [], {"delimiter": ";"}),
    "csv-titled": partial(table, ".de_en.csv", ["source", "target"], {"quoting": csv.QUOTE_ALL}),
    "jsonl": partial(json_lines, True),
    "jsonl-flat": partial(json_lines, False),
    "parquet": partial(parquet, True),
    "parquet-flat": partial(parquet, False),
    "tmx": tmx,
}


def main() -> None:
    plain, out = Path(sys.argv[1]), Path(sys.argv[2])
    for form in sys.argv[3:] or FORMS:
        (out / form).mkdir(parents=True)
        for german in plain.glob("*.de"):
            sides = (
                german.with_suffix(f".{code}").read_text().split("\n")[:-1] for code in LANGUAGES
            )
            FORMS[form](list(zip(*sides, strict=True)), out / form / german.stem)
        shutil.rmtree(out / form / ".tree", ignore_errors=True)


if __name__ == "__main__":
    main()
