"""Record a clip and the core methods' masks on one machine; compare them, bit for bit, on another."""

import platform
import sys

import numpy as np

from edge import create_detector

METHODS = ("hybrid", "sigma-delta", "vibe", "vibe-reduced")


def masks_of(clip):
    masks = {}
    for method in METHODS:
        for kind, pictures in ("colour", clip), ("grey", clip[..., 1].copy()):
            detector = create_detector(method)
            masks[f"{method}, {kind}"] = np.array([detector.apply(picture).copy() for picture in pictures])
    return masks


def record(path):
    from edge.capture.simulated import MIDDLE, LightsOff, Person, Scene
    from edge.outputs.pictures.convert import to_bgr

    # A width that is no multiple of 16, so that the loops' ends are run too.
    scene = Scene(Person(at=1).walk(MIDDLE).leave(), LightsOff(8, 9), seconds=10, width=330, height=240)
    clip = np.array([to_bgr(frame) for frame in scene])
    np.savez(path, clip=clip, machine=platform.machine(), **masks_of(clip))


def compare(path):
    recorded = np.load(path)
    for name, masks in masks_of(recorded["clip"]).items():
        differing, share = np.count_nonzero(masks != recorded[name]), np.count_nonzero(masks) / masks.size
        print(
            f"{name}: {differing} of {masks.size} pixels differ between {recorded['machine']} and "
            f"{platform.machine()}; {share:.1%} are foreground"
        )
        if differing or not 0 < share < 1:
            sys.exit(1)


if __name__ == "__main__":
    {"record": record, "compare": compare}[sys.argv[1]](sys.argv[2])
