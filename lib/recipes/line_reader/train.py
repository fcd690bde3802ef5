"""Train the line recognizer on synthetic lines, on a GPU if there is one. It resumes from CHECKPOINT.

python -m recipes.line_reader.train CORPUS FONTS CHECKPOINT [--start DIRECTORY] [--rounds N]

A round is 1,000 new lines.
"""

import argparse
from functools import partial
from pathlib import Path

import torch
from torch.nn import functional

from recipes.font_set import FontSet
from recipes.line_reader.batches import COLUMNS_PER_BATCH, Batch, generate_round
from recipes.line_reader.line_renderer import LineRenderer
from recipes.line_reader.network import LineNetwork, load_exported
from recipes.line_reader.text_generator import load_corpus_words
from recipes.training_loop import DEVICE, Trainer, autocast, build_argument_parser, generate_in_parallel

ROUND_COUNT = 1000
LEARNING_RATE, FINE_TUNING_LEARNING_RATE = 2.5e-3, 1.4e-3
COLUMNS_PER_SYMBOL = 12
OTHER_SCRIPT_WEIGHT = 4  # balances the classes: most frames are Tamil
SEEDS_PER_RUN = 1_000_000


def compute_losses(network: LineNetwork, batch: Batch) -> torch.Tensor:
    """Return the CTC loss (approximately per symbol) and the script identification loss."""
    line_images, symbols, has_transcript, script_labels = (
        torch.as_tensor(array).to(DEVICE)
        for array in (batch.line_images, batch.symbols, batch.has_transcript, batch.script_labels)
    )
    with autocast():
        logits, log_odds = network(line_images.float().contiguous(memory_format=torch.channels_last))
    ctc_losses = functional.ctc_loss(
        logits.float().log_softmax(2).transpose(0, 1),
        symbols,
        [logits.shape[1]] * len(logits),
        batch.symbol_counts,
        reduction="none",
        zero_infinity=True,
    )
    weights = (script_labels > 0) + OTHER_SCRIPT_WEIGHT * (script_labels < 0)
    script_loss = (weights * functional.softplus(-script_labels * log_odds.float())).sum()
    return (
        torch.stack([(ctc_losses * has_transcript).sum() * COLUMNS_PER_SYMBOL, script_loss])
        / COLUMNS_PER_BATCH
    )


def train_network(options: argparse.Namespace) -> None:
    torch.manual_seed(options.seed)
    generate = partial(
        generate_round, LineRenderer(FontSet.load(options.fonts)), load_corpus_words(options.corpus)
    )
    network, first_seed = LineNetwork(), options.seed * SEEDS_PER_RUN
    if options.start:
        crops = [torch.from_numpy(batch.line_images[::2, ..., :96]) for batch in generate(first_seed - 1)]
        load_exported(
            network, options.start, torch.cat([crop for crop in crops if crop.shape[3] == 96]).float()
        )
    learning_rate = FINE_TUNING_LEARNING_RATE if options.start else LEARNING_RATE
    trainer = Trainer(network, learning_rate, options.checkpoint, options.max_seconds)
    rounds = generate_in_parallel(generate, first_seed + trainer.round_index, options.workers)
    for _ in trainer.iterate_rounds(options.rounds):
        for batch in next(rounds):
            trainer.step(compute_losses(network, batch))


if __name__ == "__main__":
    parser = build_argument_parser(__doc__, ROUND_COUNT)
    parser.add_argument("--start", type=Path, help="A directory of exported weights to initialize from.")
    train_network(parser.parse_args())
