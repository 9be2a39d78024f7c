"""What the sections of the settings file have in common."""

from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from errata.schemas.typed_settings import share_as_written


class Section(BaseModel):
    """A block of the settings file. Docstrings under its fields become the settings reference."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)

    @classmethod
    def with_environment(cls, values: dict[str, Any], environ: Mapping[str, str]) -> dict[str, Any]:
        """A top-level section's values from the file, with its environment variables laid over them."""
        return values

    @model_validator(mode="before")
    @classmethod
    def _choices_in_any_case(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        fields = cls.model_fields
        return {k: _respelled(v, fields[k].annotation) if k in fields else v for k, v in values.items()}


def _respelled(value: Any, kind: Any) -> Any:
    """`value`, with each of the fixed choices in it spelled as `kind` spells it."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Literal or (isinstance(kind, type) and issubclass(kind, Enum)):
        choices = inner or [member.value for member in kind]
        spellings = {choice.casefold(): choice for choice in choices if isinstance(choice, str)}
        return spellings.get(value.casefold(), value) if isinstance(value, str) else value
    if origin in (Union, UnionType, Annotated):
        for option in inner:
            value = _respelled(value, option)
    elif origin is dict and isinstance(value, dict):
        return {_respelled(key, inner[0]): _respelled(item, inner[1]) for key, item in value.items()}
    elif origin in (list, tuple, set, frozenset) and isinstance(value, list):
        return [_respelled(item, inner[0]) for item in value]
    return value


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


SettingsPath = Annotated[Path, AfterValidator(_beside_the_file)]
"""A relative path counts from the settings file."""


def checked_expression(expression: str) -> str:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        re2.compile(expression, options)
    except re2.error as error:
        reason = error.args[0].decode() if isinstance(error.args[0], bytes) else error
        raise ValueError(
            f"not an RE2 expression, which has no look-around or back-references: {reason}"
        ) from None
    return expression


Expression = Annotated[str, Field(min_length=1), AfterValidator(checked_expression)]
"""A user's regular expression. RE2 runs it, in time linear in the text, so that none can hang Errata."""

Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(share_as_written)]
