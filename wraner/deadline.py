"""The moment after which nobody waits for a request."""

import math
import time
from typing import NamedTuple

from wraner.errors import DeadlineError, InvalidError

_LONGEST_S = 30 * 24 * 3600


class Deadline(NamedTuple):
    """`moment` is a reading of `time.monotonic`, which all processes of a machine share."""

    moment: float = math.inf

    @classmethod
    def after(cls, timeout_s: float | None) -> "Deadline":
        if timeout_s is not None and not timeout_s > 0:
            raise InvalidError(f"the timeout must be above 0 seconds, not {timeout_s}")
        return cls() if timeout_s is None else cls(time.monotonic() + timeout_s)

    def shifted(self, seconds: float) -> "Deadline":
        return Deadline(self.moment + seconds)

    def seconds_left(self) -> float:
        return min(self.moment - time.monotonic(), _LONGEST_S)

    def check(self) -> None:
        if self.seconds_left() <= 0:
            raise DeadlineError("the request's time ran out")
