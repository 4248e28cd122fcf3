"""Pictures for people to look at. Each is made by `make_picture`, which blacks out the privacy areas."""

from edge.outputs.pictures.compose import LAYERS, is_withheld, make_picture, withheld_picture
from edge.outputs.pictures.convert import encode_jpeg, frame_of

__all__ = ["LAYERS", "encode_jpeg", "frame_of", "is_withheld", "make_picture", "withheld_picture"]
