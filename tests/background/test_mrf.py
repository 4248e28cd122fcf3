import json

import numpy as np
import pytest

from edge.background import create_model, mrf
from edge.background.driver import Driver
from edge.capture.simulated import DOOR, SOFA, Person, Scene
from edge.kernels.planes import allocate
from tests.support.command import invoke
from tests.support.videos import write_sequence

BOX = np.s_[21:63, 30:57]


def scene():
    picture, truth = np.full((3, 90, 110), 110, np.uint8), np.zeros((90, 110), np.uint8)
    picture[0][BOX], truth[BOX] = 170, 255
    return picture + np.random.default_rng(0).integers(0, 4, picture.shape, np.uint8), truth


def test_it_fills_holes_drops_specks_and_trims_to_the_outline():
    picture, truth = scene()
    mask = truth.copy()
    mask[21:63, 57] = mask[5:9, 80:84] = 255
    mask[38:43, 40:45] = 0
    mask[np.random.default_rng(1).random(mask.shape) < 0.15] ^= 255
    before = mask.copy()
    assert np.count_nonzero(mrf.refine(mask, picture) != truth) < 10
    assert np.array_equal(mask, before)


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (17, 33)])
@pytest.mark.parametrize("level", [0, 255])
def test_a_plain_mask_of_any_size_stays_as_it_is(shape, level):
    picture = np.random.default_rng(0).integers(0, 256, (3, *shape), np.uint8)
    assert (mrf.refine(np.full(shape, level, np.uint8), picture) == level).all()


def test_it_never_fills_what_is_not_watched():
    picture, truth = scene()
    driver, watched = Driver(create_model("sigma-delta"), "mrf"), np.full_like(truth, 255)
    watched[38:42, 40:44] = 0
    state = allocate(driver.planes, *truth.shape)
    mask = driver.step(state, picture, np.full_like(picture, 110), watched, ~watched, 0.04)
    assert not mask[38:42, 40:44].any()
    assert mask[45:60, 33:54].all()


@pytest.mark.parametrize("raw", [[], ["--raw"]])
def test_the_setting_reaches_the_pipeline_and_the_bare_model(tmp_path, raw):
    visit = Scene(Person(0.3, DOOR).walk(SOFA), seconds=1.6, width=160, height=120, fps=25)
    write_sequence(tmp_path / "visit", visit, 101, 121)
    plain, refined = (
        json.loads(invoke("evaluate", tmp_path, "--json", *raw, "--set", f"detector.refine={name}"))
        for name in ("none", "mrf")
    )
    before, after = (result["methods"][0]["overall"]["f_measure"] for result in (plain, refined))
    assert after != before
    assert after > before - 0.05
