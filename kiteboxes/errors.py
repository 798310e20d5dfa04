"""The errors that users see. Anything else that escapes is a bug of ours."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator

LISTED_CHOICES = 20


class KiteboxesError(Exception):
    """A problem that the user can fix. The message names the cause."""


class Cancelled(KiteboxesError):
    """The computation was stopped on request."""


class OutOfMemory(KiteboxesError):
    """The work was refused, or ended, for lack of memory."""

    def __init__(self, message: str, size: float | None = None) -> None:
        super().__init__(message)
        self.size = size
        """The bytes that were refused, if they were asked for."""

    @classmethod
    def of(cls, error: MemoryError) -> "OutOfMemory":
        """NumPy's message has the size that it asked for."""
        detail = f" ({error})" if str(error) else ""
        return cls(f"It ran out of memory{detail}. Ask for less, or filter the input first.")


class BoxError(KiteboxesError):
    """A problem, traced to the box that it belongs to."""

    def __init__(self, box_id: str, cause: str) -> None:
        super().__init__(box_id, cause)
        self.box_id = box_id
        self.cause = cause

    def __str__(self) -> str:
        return f"Box {self.box_id}: {self.cause}"


class DroppedRowsWarning(UserWarning):
    """A box left out rows on the way to a result that was fetched."""


def describe(error: BaseException) -> str:
    """The error as a user should read it."""
    return str(error) if isinstance(error, KiteboxesError) else f"{type(error).__name__}: {error}"


def list_choices(choices: Iterable[str]) -> str:
    """A sentence that lists the valid choices."""
    names = [repr(choice) for choice in choices]
    if not names:
        return "There is none to choose from."
    rest = len(names) - LISTED_CHOICES
    return f"Choose from {', '.join(names[:LISTED_CHOICES])}{f' and {rest} more' * (rest > 0)}."


def no_such(noun: str, name: object, choices: Iterable[str]) -> KiteboxesError:
    """The error for a name that is not among the choices, with the nearest one suggested."""
    valid = list(choices)
    by_lower = {choice.lower(): choice for choice in valid}
    near = difflib.get_close_matches(str(name).lower(), by_lower, n=1)
    hint = f" Did you mean {by_lower[near[0]]!r}?" if near else ""
    return KiteboxesError(f"There is no {noun} {name!r}.{hint} {list_choices(valid)}")


@contextlib.contextmanager
def errors_about(subject: str) -> Iterator[None]:
    """Puts the subject in front of the message of any `KiteboxesError` that is raised inside."""
    try:
        yield
    except KiteboxesError as error:
        raise KiteboxesError(f"{subject}: {error}") from None


@contextlib.contextmanager
def errors_in_box(box_id: str) -> Iterator[None]:
    """Puts the box's name on errors that have none yet."""
    try:
        yield
    except BoxError:
        raise
    except KiteboxesError as error:
        raise BoxError(box_id, str(error)) from None
