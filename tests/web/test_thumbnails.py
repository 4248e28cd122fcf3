"""Stored thumbnails obey the privacy areas and the age limit of clips."""

from tests.support.page import serving
from tests.support.stage import Stage
from tests.support.waiting import until
from tests.web.test_privacy import AREA


def test_a_stored_thumbnail_is_hidden_by_a_later_area_and_deleted_with_age(tmp_path):
    stage, album = Stage(), tmp_path / "thumbnails"
    with serving(stage, tmp_path, "recording.enabled=true") as site:
        stage.enter()
        (stored,) = until(lambda: list(album.glob("*.json")), "the alert's thumbnail, before any stop")
        path = f"/api/events/{stored.stem}.jpg"
        picture = site.get(path).body
    (album / "torn.json.part").write_text("{")
    with serving(Stage(), tmp_path, "recording.enabled=true") as site:
        assert site.get(path).body == picture
        site.configure({"privacy": {"door": {"polygon": AREA}}})
        assert site.get(path).status == 404
    assert not (album / "torn.json.part").exists()
    with serving(Stage(), tmp_path, "recording.enabled=true", "recording.max_days=1e-9"):
        until(lambda: not stored.exists(), "the old thumbnail to go")
