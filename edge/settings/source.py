"""Settings of the camera or recording."""

from edge.settings.declare import Section, setting


class Source(Section):
    url: str = setting("auto", "A camera, stream address, video file or folder of frames.")
    loop: bool = setting(False, "Play a file again when it ends.")
