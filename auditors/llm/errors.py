"""The ways in which a model gives no usable answer. A judge turns each into "not evaluated"."""

from errata.schemas.errors import ErrataError


class ModelError(ErrataError):
    """No usable answer to this request."""


class ServerDown(ModelError):
    """No request can succeed for now."""


class NotFound(ModelError):
    """The server knows no such route or model."""


class PromptTooLong(ModelError):
    """The server refused the prompt for its length, or silently read only part of it."""


class RefusedParameter(ModelError):
    """The server named a request parameter that it doesn't accept."""

    def __init__(self, message: str, parameter: str) -> None:
        super().__init__(message)
        self.parameter = parameter
