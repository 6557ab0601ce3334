"""A row of the table: who is compared, on which figure, against what target."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Concatenate, Literal, ParamSpec

from harness.options import Options
from harness.samples import Figure, Sample

Parameters = ParamSpec("Parameters")


@dataclass(frozen=True)
class Call:
    """Equal calls run once a round, however many rows read them."""

    function: Callable[..., Sample]
    arguments: tuple[Hashable, ...]


@dataclass(frozen=True)
class Side:
    name: str
    call: Call
    peer: str | None = None  # The name under which --peers selects it.


def call(
    function: Callable[Concatenate[Options, Parameters], Sample],
    *arguments: Parameters.args,
    **named: Parameters.kwargs,
) -> Call:
    """A call whose arguments, after the options, are checked against the function's."""
    assert not named, "pass the arguments by position"
    return Call(function, arguments)


@dataclass(frozen=True)
class Target:
    """`ratio` is the lead over the best other side; `share` is of the ceiling; `difference` is the
    figure less the best other's; the rest are Gourmet's own figures."""

    text: str
    quantity: Literal["ratio", "share", "difference"] | Figure
    least: float = -float("inf")
    most: float = float("inf")


@dataclass(frozen=True)
class Row:
    title: str
    figure: Figure
    ours: Side
    others: tuple[Side, ...] = ()
    targets: tuple[Target, ...] = ()


def at_least(ratio: float) -> Target:
    return Target(f"{ratio:g}x", "ratio", least=ratio)


def ours(what: Call, detail: str = "") -> Side:
    return Side(f"Gourmet, {detail}" if detail else "Gourmet", what)


def peer(name: str, what: Call, detail: str = "") -> Side:
    return Side(f"{name}, {detail}" if detail else name, what, name.lower())
