"""A U-Net for scenes that it has never seen (Tezcan, Ishwar and Konrad 2020).

It reads the frame, an empty background and a recent one, and learns with the paper's relaxed Jaccard loss
and shifts of illumination. It is far narrower than the paper's, and has no semantic segmentation beside
it. With few scenes to learn from it would learn their looks, so it is given the frame's differences from
each background, and the brightness, but no colour as such.
"""

import torch
from torch import Tensor, nn

from edge.training.recipe import Recipe, doubled, jaccard_loss, joined, layer

_WIDTHS = (16, 24, 32, 48)


class BsuvNet(Recipe):
    steps, batch, crop, rate = 2000, 12, 96, 0.006

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(layer(above, width, stride=2), layer(width, width))
            for above, width in zip((8, *_WIDTHS), _WIDTHS, strict=False)
        )
        self.up = nn.ModuleList(
            nn.Sequential(layer(below + width, width, 1), layer(width, width))
            for below, width in zip(_WIDTHS[::-1], _WIDTHS[-2::-1], strict=False)
        )
        self.decide = nn.Conv2d(_WIDTHS[0], 1, 1)

    def forward(self, planes: Tensor) -> Tensor:
        frame, empty, recent = planes[:, :3], planes[:, 3:6], planes[:, 6:]
        changes = torch.cat([frame - empty, frame - recent], 1).abs() / 16
        features = torch.cat([changes, frame[:, :1] / 128 - 1, empty[:, :1] / 128 - 1], 1)
        skips = []
        for stage in self.down:
            features = stage(features)
            skips.append(features)
        for stage, skip in zip(self.up, skips[-2::-1], strict=True):
            features = stage(joined(features, skip))
        return doubled(self.decide(features))

    def augment(self, planes: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
        """Shift each colour in all three pictures, and again in the empty one. Vary contrast and noise."""
        count, spread = len(planes), torch.tensor([1, 0.25, 0.25]).view(3, 1, 1)
        planes = (planes - 128) * (0.5 + 0.8 * torch.rand(count, 1, 1, 1)) + 128
        planes += (20 * spread * torch.randn(count, 3, 1, 1)).repeat(1, 3, 1, 1)
        planes[:, 3:6] += 6 * spread * torch.randn(count, 3, 1, 1)
        planes[:, :1] += 5 * torch.rand(count, 1, 1, 1) * torch.randn(truth.shape)
        mirror = [3] if torch.rand(()) < 0.5 else []
        return planes.clamp(0, 255).flip(mirror), truth.flip(mirror)

    def loss(self, logits: Tensor, moving: Tensor, known: Tensor) -> Tensor:
        return jaccard_loss(logits, moving, known)
