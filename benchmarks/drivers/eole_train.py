"""Eole's command line, printing the running total of target tokens after every step.

Eole applies its one dropout rate to the feed-forward activations too. The other sides do not, so
this script removes that dropout, and the final checkpoint, to spare Eole the work.
"""

from typing import Any

import torch
from eole import train_single
from eole.bin.main import main
from eole.modules.transformer_mlp import MLP
from eole.trainer import Trainer

# ruff: noqa: ANN401
train_step = Trainer._train_step
build_trainer = train_single.build_trainer


def reporting_step(
    self: Any, batches: Any, norm: Any, totals: Any, *rest: Any, **named: Any
) -> None:
    train_step(self, batches, norm, totals, *rest, **named)
    print(int(totals.n_tokens), flush=True)


def lighter_trainer(*arguments: Any, **named: Any) -> Any:
    trainer = build_trainer(*arguments, **named)
    trainer.model_saver = None
    for module in trainer.model.modules():
        if isinstance(module, MLP):
            module.dropout_1 = torch.nn.Identity()
    return trainer


if __name__ == "__main__":
    Trainer._train_step = reporting_step
    train_single.build_trainer = lighter_trainer
    main()
