"""A cheap ONVIF camera on a simulated head. It has only ContinuousMove and Stop, and tells no position."""

import threading
import time
from contextlib import contextmanager

import cv2

from edge.capture.simulated import Scene
from tests.support.cameras import MjpegCamera
from tests.support.onvif import OLD_HOST, Onvif, _xml
from tests.support.steering import TILT_DEG

_PTZ = "http://www.onvif.org/ver20/ptz/wsdl"


class Ptz(Onvif):
    def __init__(self, camera, head):
        super().__init__(camera)
        self.head, self._began = head, time.monotonic()
        self.url = f"http://admin:{camera.password}@127.0.0.1:{self.port}"
        self.orders = []
        """Each is its time, its efforts and its timeout in seconds."""
        self.refusals = 0
        self.awake = threading.Event()
        """While it is clear, no move is answered or made."""
        self.awake.set()

    def now(self):
        return time.monotonic() - self._began

    def _admits(self, request):
        admitted = super()._admits(request)
        self.refusals += not admitted
        return admitted

    def _answer(self, request):
        action = request.find("{*}Body")[0].tag.partition("}")[2]
        if action not in ("ContinuousMove", "Stop") or not self._admits(request):
            status, body = super()._answer(request)
            service = _xml("d", Service=_xml("d", Namespace=_PTZ, XAddr=f"http://{OLD_HOST}/ptz"))
            return status, body.replace("</d:Service>", f"</d:Service>{service}")
        self.awake.wait()
        efforts, timeout_s, t = (0, 0), None, self.now()
        if action == "ContinuousMove":
            assert request.find(".//{*}Zoom") is None
            efforts = tuple(float(request.find(".//{*}PanTilt").get(name)) for name in "xy")
            timeout_s = float(request.findtext(".//{*}Timeout").removeprefix("PT").removesuffix("S"))
        self.orders.append((t, efforts, timeout_s))
        self.head.drive(t, efforts)
        self.head.drive(t + (timeout_s or 0), (0, 0))
        return 200, f'<p:{action}Response xmlns:p="{_PTZ}"/>'

    def show(self, *parts):
        """From now on the camera films the room with these parts in it."""
        self.scene = Scene(self.head, *parts, tilt_deg=TILT_DEG)

    def film(self, _number):
        frame = self.scene.frame(self.now())
        colour = (cv2.resize(plane, frame.y.shape[::-1]) for plane in (frame.v, frame.u))
        return cv2.cvtColor(cv2.merge([frame.y, *colour]), cv2.COLOR_YCrCb2BGR)


@contextmanager
def ptz_camera(head):
    """Gives the ONVIF side. Its `stream` is the camera's MJPEG side."""
    with MjpegCamera(fps=11) as stream, Ptz(stream, head) as ptz:
        ptz.show()
        ptz.stream, stream.picture = stream, ptz.film
        try:
            yield ptz
        finally:
            ptz.awake.set()
