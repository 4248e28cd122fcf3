"""How a setting is declared. The parser, the docs, Home Assistant and the page all read this one form."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True)


def setting(
    default: Any, help: str, *, unit: str = "", remote: bool = False, path: bool = False, **bounds: Any
) -> Any:
    """Declare a setting; `...` as the default makes it required. Only `remote` ones change over MQTT.

    A `path` in a file is taken from that file's folder. Give a secret the type SecretStr.
    """
    extra: dict[str, Any] = {"unit": unit, "remote": remote, "path": path}
    return Field(default, description=help, json_schema_extra=extra, **bounds)
