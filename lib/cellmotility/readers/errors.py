"""The errors of reading, which say in a field what their advice asks for."""

from collections.abc import Iterator
from contextlib import contextmanager


class ReadError(ValueError):
    """A file cannot be read as it was asked for. The message says why, and what to do.

    Parameters
    ----------
    message : str
        The cause and the advice.
    *arguments : str
        The arguments of `read_tracks` that the advice asks for. They are kept as `arguments`,
        so that a command or a sample sheet can say how it spells them.

    Examples
    --------
    >>> ReadError("Give pixel_size=0.65.", "pixel_size").arguments
    ('pixel_size',)
    """

    def __init__(self, message: str, *arguments: str) -> None:
        super().__init__(message)
        self.arguments = arguments


class NoTracksError(ReadError):
    """The file is of another kind altogether, so a folder is read without it."""


def arguments_of(error: BaseException) -> tuple[str, ...]:
    """The arguments of `read_tracks` that any error asks for."""
    return error.arguments if isinstance(error, ReadError) else ()


@contextmanager
def located(place: str, *others: type[Exception]) -> Iterator[None]:
    """Put a file's name or a line before the message of a ValueError, or of the `others`."""
    caught: tuple[type[Exception], ...] = (ValueError, *others)
    try:
        yield
    except caught as error:
        kind = type(error) if isinstance(error, ReadError) else ReadError
        raise kind(f"{place}: {error}", *arguments_of(error)) from None
