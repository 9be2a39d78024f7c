"""The ways in which a model gives no usable answer. A judge turns each into "not evaluated"."""

from collections.abc import Sequence

from errata.schemas.errors import ErrataError


class ModelError(ErrataError):
    """No usable answer to this request."""


class ServerDown(ModelError):
    """No request can succeed for now."""


class Overloaded(ModelError):
    """The same request may succeed later. `wait_s` is what the server asked for, or 0."""

    def __init__(self, message: str, wait_s: float = 0.0) -> None:
        super().__init__(message)
        self.wait_s = wait_s


class RateLimited(Overloaded):
    """The server is well, and wants fewer requests."""


class Refused(ModelError):
    """The server won't take this request."""


class NotFound(Refused):
    """The server knows no such route or model."""


class Unauthorized(Refused):
    """The key is wrong, or its account has no credit."""


class PromptTooLong(ModelError):
    """The server refused the prompt for its length, or silently read only part of it."""


class RefusedParameter(Refused):
    """The server's refusal names these parameters of the request."""

    def __init__(self, message: str, parameters: Sequence[str]) -> None:
        super().__init__(message)
        self.parameters = parameters
