"""The line in front of one LLM, which works on a thread of its own.

A request waits only as long as it wants to, and background work goes only when nobody waits.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import NamedTuple, Self

from wraner.deadline import Deadline
from wraner.errors import DeadlineError, OverloadedError, named
from wraner.llm.backend import ClassifyingLlm, Pair

# One caller's questions come in bursts, and background work should not slip in between them.
_QUIET_S, _POLL_S = 0.5, 0.05
# Timings expire: otherwise one slow spell would keep every request with a budget away for good.
_TIMINGS_KEPT, _TIMING_LIFE_S = 16, 60
# A download that fails is not tried again for every request.
_RELOAD_PAUSE_S = 30
_CLOSED = "the LLM is shutting down"


class Job(NamedTuple):
    """The time that `work` takes grows about evenly with `words`."""

    work: Callable[[ClassifyingLlm], list[Pair]]
    words: int


class LlmQueue:
    def __init__(self, load: Callable[[], ClassifyingLlm], fetch: Callable[[], object]) -> None:
        """The first job calls `fetch`, which may download for minutes, and then `load`."""
        self._load, self._fetch = load, fetch
        self._llm: Future[ClassifyingLlm] | None = None
        self._reload = Deadline()
        # Python joins this thread at exit, so the process never ends in the middle of a pass.
        self._worker = ThreadPoolExecutor(1, "wraner-llm")
        self._lock = threading.RLock()
        self._unfinished: dict[Future[list[Pair]], int] = {}
        self._callers = 0
        self._quiet = Deadline(0)
        self._seconds_a_word: deque[tuple[Deadline, float]] = deque(maxlen=_TIMINGS_KEPT)
        self._closed = False

    @classmethod
    def of(cls, llm: ClassifyingLlm) -> Self:
        """For an LLM that is loaded already."""
        queue = cls(lambda: llm, lambda: None)
        queue.load()
        return queue

    @property
    def is_loaded(self) -> bool:
        return self._llm is not None and self._llm.done() and not self._llm.exception()

    def load(self) -> ClassifyingLlm:
        return self._loading().result()

    def run(
        self, job: Job, deadline: Deadline, places: int | None = None, *, forecast: bool = False
    ) -> list[Pair]:
        """Refuses if `places` callers wait already, or with `forecast` if it would be late."""
        deadline.check()
        with self._place(places):
            llm = _awaited(self._loading(), deadline)
            with self._lock:
                if forecast and self._least_seconds(job) > deadline.seconds_left():
                    raise DeadlineError("the LLM would not finish in time")
                future = self._submit(llm, job)
            try:
                return _awaited(future, deadline)
            finally:
                future.cancel()

    def run_when_idle(self, job: Job) -> list[Pair]:
        """A request that comes meanwhile waits for this one job at most."""
        llm = self.load()
        while True:
            with self._lock:
                if self._closed:
                    raise OverloadedError(_CLOSED)
                if not (self._callers or self._unfinished or self._quiet.seconds_left() > 0):
                    future = self._submit(llm, job)
                    break
            time.sleep(_POLL_S)
        return future.result()

    def close(self) -> None:
        """Takes no more jobs, and waits for those that it has."""
        with self._lock:
            self._closed = True
        self._worker.shutdown()

    @contextmanager
    def _place(self, places: int | None) -> Iterator[None]:
        with self._lock:
            if places is not None and self._callers >= places:
                raise OverloadedError(f"{places} requests are already waiting for the LLM")
            self._callers += 1
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                self._quiet = Deadline.after(_QUIET_S)

    def _loading(self) -> Future[ClassifyingLlm]:
        with self._lock:
            if self._llm is None or self._reload.seconds_left() <= 0:
                self._llm, self._reload = Future(), Deadline()
                # A daemon, so that a caller who has its answer need not see a download out.
                threading.Thread(target=self._fetch_and_load, args=[self._llm], daemon=True).start()
            return self._llm

    def _fetch_and_load(self, loading: Future[ClassifyingLlm]) -> None:
        try:
            self._fetch()
            loading.set_result(self._on_worker(self._load).result())
        except Exception as error:
            self._reload = Deadline.after(_RELOAD_PAUSE_S)
            loading.set_exception(named(error))

    def _least_seconds(self, job: Job) -> float:
        """By the best recent speed, and as if the running job were all but done."""
        rates = [rate for life, rate in self._seconds_a_word if life.seconds_left() > 0]
        ahead = sum(words for future, words in self._unfinished.items() if not future.running())
        return min(rates, default=0) * (ahead + job.words)

    def _submit(self, llm: ClassifyingLlm, job: Job) -> Future[list[Pair]]:
        future = self._on_worker(lambda: self._timed(llm, job))
        self._unfinished[future] = job.words
        future.add_done_callback(self._forget)
        return future

    def _on_worker[T](self, work: Callable[[], T]) -> Future[T]:
        try:
            return self._worker.submit(work)
        except RuntimeError:  # The queue is closed, or Python is exiting.
            raise OverloadedError(_CLOSED) from None

    def _forget(self, future: Future[list[Pair]]) -> None:
        with self._lock:
            del self._unfinished[future]

    def _timed(self, llm: ClassifyingLlm, job: Job) -> list[Pair]:
        started = time.monotonic()
        pairs = job.work(llm)
        rate = (time.monotonic() - started) / job.words
        with self._lock:
            self._seconds_a_word.append((Deadline.after(_TIMING_LIFE_S), rate))
        return pairs


def _awaited[T](future: Future[T], deadline: Deadline) -> T:
    if not wait([future], deadline.seconds_left()).done:
        raise DeadlineError("the request's time ran out")
    return future.result()
