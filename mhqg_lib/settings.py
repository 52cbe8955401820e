"""The base of every typed group of parameters."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from mhqg_lib.errors import suggest


class Settings(BaseModel):
    """Immutable parameters that refuse an unknown name and offer the nearest valid one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_slips(cls, given: Any) -> Any:
        for name, value in given.items() if isinstance(given, dict) else ():
            if name not in cls.model_fields:
                raise ValueError(f"unknown parameter '{name}'. {suggest(str(name), cls.model_fields)}")
            # YAML reads `no` and `on` as booleans, which pydantic would take for 0 and 1.
            if isinstance(value, bool) and cls.model_fields[name].annotation is not bool:
                raise ValueError(f"'{name}' is not a yes/no parameter, but got {value}")
        return given
