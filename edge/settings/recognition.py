"""Settings of the optional network that tells people from animals and vehicles."""

from edge.settings.declare import Section, setting


class Recognition(Section):
    enabled: bool = setting(True, "Use the model, if there is one.")
    model: str = setting(
        "", "YOLOX-Nano as an ONNX file. By default, the one that `edgewatch model fetch` stored.", path=True
    )
