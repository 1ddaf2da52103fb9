"""Telling a disk or store that has dropped out from a bad file, and waiting for it."""

import errno
from collections.abc import Callable, Iterator
from typing import NoReturn, TypeVar

from tenacity import (
    RetryCallState,
    Retrying,
    stop_after_attempt,
    stop_after_delay,
    wait_chain,
    wait_fixed,
)

from pictopics.base.errors import OutageError, UnavailableError, first_line
from pictopics.base.progress import LOGGER

T = TypeVar("T")

SECONDS_TO_WAIT = (0.5, 1.0, 2.0, 4.0, 8.0)
# A store's client may have retried or timed out by itself, so that each attempt is long.
MOST_SECONDS = 30.0
# What a failing disk, a lost network share or an exhausted system gives.
PASSING_ERRNOS = frozenset(
    getattr(errno, name)
    for name in "EAGAIN EBUSY EHOSTDOWN EHOSTUNREACH EIO EMFILE ENETDOWN ENETRESET ENETUNREACH "
    "ENFILE ENODEV ENOMEDIUM ENOMEM ENOTCONN ENXIO EREMOTEIO ESTALE".split()
    if hasattr(errno, name)
)
# Windows' own codes for the same, from ERROR_NOT_READY to ERROR_NETWORK_UNREACHABLE.
PASSING_WINDOWS_ERRORS = frozenset([21, 53, 55, 59, 64, 67, 121, 1117, 1167, 1231])


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error and those that led to it. Libraries often report one kind as another."""
    while error is not None:
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def system_fault(error: BaseException) -> str:
    """The cause, if the system reports a fault that may pass, and otherwise ""."""
    for each in causes(error):
        if isinstance(each, OutageError):
            break
        if isinstance(each, OSError) and (
            isinstance(each, ConnectionError | TimeoutError)
            or each.errno in PASSING_ERRNOS
            or getattr(each, "winerror", None) in PASSING_WINDOWS_ERRORS
        ):
            return first_line(each)
    return ""


def patiently(
    action: Callable[[], T],
    where: object,
    fault: Callable[[BaseException], str] = system_fault,
    most_retries: int | None = None,
) -> T:
    """Repeat `action`, with longer and longer waits, while `fault` names a cause for its error.

    If the fault does not pass, raise `OutageError`. Any other error is raised as it is.
    """
    waits = SECONDS_TO_WAIT[:most_retries]

    def cause_in(state: RetryCallState) -> str:
        error = state.outcome and state.outcome.exception()
        return fault(error) if isinstance(error, Exception) else ""

    def give_up(state: RetryCallState) -> NoReturn:
        raise OutageError.at(where, cause_in(state))

    return Retrying(
        retry=lambda state: bool(cause_in(state)),
        wait=wait_chain(*map(wait_fixed, waits)),
        stop=stop_after_attempt(1 + len(waits))
        | (stop_after_attempt(2) & stop_after_delay(MOST_SECONDS)),
        before_sleep=lambda state: LOGGER.info("Trying %s again (%s).", where, cause_in(state)),
        retry_error_callback=give_up,
    )(action)


def from_archive(action: Callable[[], T], where: object) -> T:
    """Read from an archive that has been listed. If it is lost, its images are not to blame."""
    try:
        return patiently(action, where)
    except UnavailableError as error:
        raise OutageError.at(where, error.cause) from None
