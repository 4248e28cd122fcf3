"""Recording with no threads in between."""

from concurrent.futures import Future

import av

from edge.outputs.contract import Notice
from edge.outputs.recording.library import Library
from edge.outputs.recording.segmenter import ClipSegmenter
from edge.settings.web import Recording


class Studio:
    def __init__(self, folder, **caps):
        self.library = Library(folder, Recording(**caps))
        self.library.load()
        self.segmenter = ClipSegmenter(self.library, lambda job: job())

    def film(self, moments, tap=None):
        for moment in moments:
            for event in moment.report.events:
                if Notice(event, 0).is_alert:
                    self.segmenter.alert(event)
            self.segmenter.add(moment, tap.take(moment.frame.t) if tap else ())

    def save(self):
        self.segmenter.pause()
        self.segmenter.save(outcome := Future())
        return outcome.result(0)

    def pictures(self, name):
        """Decoded as strictly as a browser does."""
        with av.open(self.library.path(name, ".mp4")) as container:
            container.streams.video[0].codec_context.options = {"err_detect": "explode"}
            return list(container.decode(video=0))

    def times(self, name):
        return [picture.time for picture in self.pictures(name)]
