"""What the sections of the settings file have in common."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from errata.schemas.typed_settings import share_as_written


class Section(BaseModel):
    """A block of the settings file. Docstrings under its fields become the settings reference."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)

    @classmethod
    def with_environment(cls, values: dict[str, Any], environ: Mapping[str, str]) -> dict[str, Any]:
        """A top-level section's values from the file, with its environment variables laid over them."""
        return values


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
