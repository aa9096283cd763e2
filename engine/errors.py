"""The one error type that reaches users."""


class EngineError(Exception):
    """A failure whose message names the cause and says what to do. `status` is its HTTP status."""

    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status


def bad_argument(message: str) -> EngineError:
    return EngineError("bad_argument", message)


def not_found(message: str) -> EngineError:
    return EngineError("not_found", message, 404)
