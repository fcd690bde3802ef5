"""Parts that the training loops of the Tamil networks share: device, data loading, optimizers, schedule."""

import argparse
import itertools
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

from recipes.line_reader.muon import Muon

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
HAS_BFLOAT16 = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
WARMUP_FRACTION, DECAY_FRACTION = 0.01, 0.8
MAX_GRADIENT_NORM = 2.0
CHECKPOINT_INTERVAL_SECONDS = 30

cv2.setNumThreads(0)  # OpenCV's thread pool deadlocks in a forked worker


@dataclass
class _SeededDataset(Dataset):
    generate: Callable[[int], Any]

    def __getitem__(self, seed: int) -> Any:
        return self.generate(seed)


def generate_in_parallel(generate: Callable[[int], Any], first_seed: int, worker_count: int) -> Iterator[Any]:
    """Yield `generate(seed)` for consecutive seeds, in order, with its arrays converted to tensors."""
    loader = DataLoader(
        _SeededDataset(generate),
        batch_size=None,
        sampler=itertools.count(first_seed),
        num_workers=worker_count,
        prefetch_factor=8,
        multiprocessing_context="fork",
    )
    return iter(loader)


class Trainer:
    """Muon on the convolution kernels and AdamW on the rest, with linear warm-up and decay.

    It resumes from `checkpoint` if that exists. `max_seconds` compresses the schedule to end in time.
    """

    def __init__(
        self, network: nn.Module, learning_rate: float, checkpoint: Path, max_seconds: float
    ) -> None:
        self.network, self.learning_rate = (
            network.to(DEVICE, memory_format=torch.channels_last),
            learning_rate,
        )
        self.checkpoint, self.max_seconds = checkpoint, max_seconds
        # The first kernel has too few inputs to be orthogonalized.
        kernels = [parameter for parameter in network.parameters() if parameter.ndim == 4][1:]
        kernel_ids = set(map(id, kernels))
        others = [parameter for parameter in network.parameters() if id(parameter) not in kernel_ids]
        self.optimizers = [
            Muon(kernels, weight_decay=0.05),
            torch.optim.AdamW(others, weight_decay=0.01, fused=True),
        ]
        self.round_index = 0
        if checkpoint.exists():
            self.round_index, *states = torch.load(checkpoint, map_location=DEVICE)
            for module, state in zip((network, *self.optimizers), states, strict=True):
                module.load_state_dict(state)
        self._losses: list[torch.Tensor] = []

    def iterate_rounds(self, round_count: int) -> Iterator[float]:
        """Yield the progress (0 to 1) for each round, after setting its learning rate. Save checkpoints."""
        start_time = last_save_time = time.monotonic()
        while True:
            elapsed = time.monotonic() - start_time
            progress = max((self.round_index + 0.5) / round_count, elapsed / self.max_seconds)
            if self._losses and (
                progress >= 1 or time.monotonic() > last_save_time + CHECKPOINT_INTERVAL_SECONDS
            ):
                self._save_checkpoint(elapsed)
                last_save_time = time.monotonic()
            if progress >= 1:
                return
            factor = min(progress / WARMUP_FRACTION, 1, (1 - progress) / DECAY_FRACTION)
            for optimizer in self.optimizers:
                optimizer.param_groups[0]["lr"] = self.learning_rate * factor
            yield progress
            self.round_index += 1

    def step(self, losses: torch.Tensor) -> None:
        """Take one optimization step on the sum of the vector `losses`."""
        self.network.zero_grad()
        losses.sum().backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        for optimizer in self.optimizers:
            optimizer.step()
        self._losses.append(losses.detach())

    def _save_checkpoint(self, elapsed: float) -> None:
        temporary_path = self.checkpoint.with_suffix(".partial")
        states = [module.state_dict() for module in (self.network, *self.optimizers)]
        torch.save([self.round_index, *states], temporary_path)
        temporary_path.replace(self.checkpoint)
        mean_losses = torch.stack(self._losses).mean(0).cpu().numpy().round(4)
        print(f"{self.checkpoint.name}: round {self.round_index}, {elapsed:.0f} s, {mean_losses}", flush=True)
        self._losses.clear()


def autocast() -> torch.autocast:
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=HAS_BFLOAT16)


def load_weights(network: nn.Module, checkpoint: Path) -> None:
    """Load the network weights of a `Trainer`'s `checkpoint` into `network`."""
    network.load_state_dict(torch.load(checkpoint, map_location="cpu")[1])


def build_conv_block(
    in_channels: int, out_channels: int, kernel_size: tuple[int, int], **options: tuple[int, int]
) -> nn.Sequential:
    """Return convolution, batch normalization and ReLU. `options` go to `nn.Conv2d`."""
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, kernel_size, bias=False, **options),
        nn.BatchNorm2d(out_channels),
        nn.ReLU(inplace=True),
    )


def build_argument_parser(description: str | None, round_count: int) -> argparse.ArgumentParser:
    """Return a parser with the options of both recipes. `round_count` is the default of `--rounds`."""
    parser = argparse.ArgumentParser(description=description)
    for name in ("corpus", "fonts", "checkpoint"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--rounds", type=int, default=round_count)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int, default=max((os.cpu_count() or 1) - 1, 1))
    parser.add_argument("--max-seconds", type=float, default=float("inf"))
    return parser
