"""Settings for following a camera that moves."""

from edge.settings.declare import Section, setting


class PanTilt(Section):
    enabled: bool = setting(True, "Follow the camera when it pans, tilts, shakes or zooms.")
    memory_mb: float = setting(
        32, "The most memory for the ground that the camera has seen.", unit="MB", ge=8, le=1024
    )
