"""A small network that compares a frame with its background (Braham and Van Droogenbroeck 2016).

As in the paper, a pixel is judged from the 27x27 grey patches around it in the two pictures, by
convolutions, pooling and two dense layers. The paper's pooling has strides, so it runs once for each
pixel. Here dilation takes their place, and one pass judges the whole picture. The layers are narrower.
"""

import torch
from torch import Tensor, nn

from edge.training.recipe import Recipe, layer


class Convnet(Recipe):
    steps, batch, crop, rate = 1500, 12, 64, 0.01

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            layer(3, 16, 5),
            nn.MaxPool2d(3, 1, 1),
            layer(16, 16, dilation=3),
            layer(16, 16, dilation=7),
            layer(16, 16, 1),
            nn.Conv2d(16, 1, 1),
        )

    def forward(self, planes: Tensor) -> Tensor:
        frame, empty = planes[:, :1], planes[:, 1:]
        # The first layer could learn the difference, but that would take most of the training.
        return self.layers(torch.cat([planes / 128 - 1, (frame - empty).abs() / 16], 1))

    def augment(self, planes: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
        """The light drifts away from the background's, and the next visitor wears other clothes."""
        count = len(planes)
        planes += 10 * torch.randn(count, 1, 1, 1)
        planes[:, :1] += 4 * torch.randn(count, 1, 1, 1) + 20 * torch.randn(count, 1, 1, 1) * (truth == 255)
        return planes.clamp(0, 255), truth
