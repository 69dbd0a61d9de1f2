"""The gRPC client."""

import time
from collections.abc import Iterable, Iterator

from tritonclient.grpc import InferenceServerClient
from tritonclient.utils import InferenceServerException

from wraner.client.calls import DEFAULT_ADDRESS, DEFAULT_RETRIES, calls, channel_arguments
from wraner.interface import Extracts
from wraner.options import Options
from wraner.results import Outcome


class Client(Extracts):
    """Threads may share one. `retries` applies when the server is full or out of reach."""

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        timeout_s: float | None = None,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        self._triton = InferenceServerClient(address, channel_args=channel_arguments(address))
        self._timeout_s = timeout_s
        self._retries = retries

    def is_ready(self) -> bool:
        try:
            return bool(self._triton.is_server_ready(client_timeout=2))
        except InferenceServerException:
            return False

    def close(self) -> None:
        self._triton.close()

    def _outcomes(
        self, domain: str, texts: Iterable[str], options: Options, timeout_s: float | None
    ) -> Iterator[Outcome]:
        timeout_s = self._timeout_s if timeout_s is None else timeout_s
        for call in calls(domain, texts, options, timeout_s, self._retries):
            while call.pending:
                try:
                    pause_s = call.answered(self._triton.infer(**call.arguments()))
                except InferenceServerException as failure:
                    pause_s = call.failed(failure)
                time.sleep(pause_s)
            yield from call.outcomes
