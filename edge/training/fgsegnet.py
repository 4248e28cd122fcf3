"""An encoder and decoder that learn one scene's foreground from the frame alone (Lim and Keles 2018).

The paper runs VGG-16 at three scales. Here the encoder is the first half of a ResNet-18, pretrained on
ImageNet and run once, and a dilated layer gives the wider view. The decoder also reads the encoder's
finer features. The Jaccard loss is added in place of the paper's class weights.
"""

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from edge.errors import InputError
from edge.training.pretrained import weights_file
from edge.training.recipe import Recipe, doubled, jaccard_loss, joined, layer

ENCODER = "timm/resnet18.a1_in1k"
_YUV_TO_RGB = ((1, 0, 1.402), (1, -0.344, -0.714), (1, 1.772, 0))
_IMAGENET_MEAN, _IMAGENET_DEVIATION = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


class _Block(nn.Module):
    """ResNet's residual block. The parts bear the names that the pretrained weights have."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1, _ = layer(inputs, outputs, stride=stride)
        self.conv2, self.bn2, _ = layer(outputs, outputs)
        self.downsample = layer(inputs, outputs, 1, stride=stride)[:2] if stride > 1 else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(features)).relu()))
        return (change + self.downsample(features)).relu()


class _Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1, _ = layer(3, 64, 7, stride=2)
        self.pool = nn.MaxPool2d(3, 2, 1)
        self.layer1 = nn.Sequential(_Block(64, 64), _Block(64, 64))
        self.layer2 = nn.Sequential(_Block(64, 128))
        file = weights_file(ENCODER)
        try:
            weights = load_file(file)
        except (OSError, SafetensorError):
            raise InputError(f"{file}: is damaged or unreadable; delete the file that it links to") from None
        self.load_state_dict({name: weights[name] for name in self.state_dict()})
        # As in the paper, the early layers stay as they are. That also halves the work.
        for part in (self.conv1, self.bn1, self.layer1):
            part.requires_grad_(False)

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        half = self.bn1(self.conv1(rgb)).relu()
        quarter = self.layer1(self.pool(half))
        return half, quarter, self.layer2(quarter)


class FgSegNet(Recipe):
    steps, batch, crop, rate = 1500, 8, 96, 0.004

    def __init__(self) -> None:
        super().__init__()
        self.to_rgb = _to_rgb()
        self.encoder = _Encoder()
        self.eighth = nn.Sequential(layer(128, 48, 1), layer(48, 48, dilation=2))
        self.quarter = nn.Sequential(layer(48 + 64, 32, 1), layer(32, 32), layer(32, 16, 1))
        self.half_size = nn.Sequential(layer(16 + 64, 16, 1), layer(16, 16), nn.Conv2d(16, 1, 1))

    def forward(self, planes: Tensor) -> Tensor:
        half, quarter, eighth = self.encoder(self.to_rgb(planes))
        features = self.quarter(joined(self.eighth(eighth), quarter))
        return doubled(self.half_size(joined(features, half)))

    def loss(self, logits: Tensor, moving: Tensor, known: Tensor) -> Tensor:
        return super().loss(logits, moving, known) + jaccard_loss(logits, moving, known)


def _to_rgb() -> nn.Conv2d:
    """A fixed layer from Y, U and V to the colours that the encoder was trained on."""
    matrix, mean, deviation = map(torch.tensor, (_YUV_TO_RGB, _IMAGENET_MEAN, _IMAGENET_DEVIATION))
    convert = nn.Conv2d(3, 3, 1).requires_grad_(False)
    weight, bias = matrix / deviation[:, None], (-128 * matrix[:, 1:].sum(1) - mean) / deviation
    convert.load_state_dict({"weight": weight[..., None, None], "bias": bias})
    return convert
