"""What the training loop asks of a network, and the parts that the networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Recipe(nn.Module):
    """A network, with how it is taught. It maps levels from 0 to 255 to logits of foreground."""

    steps: int
    batch: int
    crop: int
    rate: float

    def augment(self, planes: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
        return planes, truth

    def loss(self, logits: Tensor, moving: Tensor, known: Tensor) -> Tensor:
        """Cross-entropy over the pixels whose label is known."""
        return functional.binary_cross_entropy_with_logits(logits, moving, known)


def layer(inputs: int, outputs: int, size: int = 3, *, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2 * dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="bilinear")


def joined(coarse: Tensor, fine: Tensor) -> Tensor:
    """A decoder's features, brought to the size of the encoder's and set beside them."""
    return torch.cat([doubled(coarse), fine], 1)


def jaccard_loss(logits: Tensor, moving: Tensor, known: Tensor) -> Tensor:
    """One less the intersection over the union, with probabilities in place of decisions."""
    found = logits.sigmoid() * known
    both = (found * moving).sum()
    return 1 - (both + 1) / (found.sum() + moving.sum() - both + 1)
