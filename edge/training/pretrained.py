"""Finds pretrained weights. Hugging Face is asked only for those that are not on this machine yet."""

import os

from edge.errors import InputError

_FILE = "model.safetensors"


def weights_file(name: str) -> str:
    # The library reads this as it is imported. Otherwise it tells its makers about this machine.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # A download would ask for a newer version every time.
    if isinstance(kept := try_to_load_from_cache(name, _FILE), str):
        return kept
    try:
        return str(hf_hub_download(name, _FILE))
    except OSError as error:
        raise InputError(f"cannot fetch the encoder {name} from Hugging Face: {error}") from None
