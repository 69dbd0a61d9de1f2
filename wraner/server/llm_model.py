"""Triton's `llm` model, and the call that `ner` makes to it."""

import hmac
import json
from typing import Any

import triton_python_backend_utils as backend

from wraner.deadline import Deadline
from wraner.errors import DeadlineError, ForbiddenError, WranerError, from_coded
from wraner.llm.backend import Pair, Question
from wraner.models.loading import load_llm
from wraner.server.handover import Handover
from wraner.server.tensors import column, named, read_column, reply
from wraner.settings import Settings


class LlmModel:
    def initialize(self, _: dict[str, str]) -> None:
        self._secret = Handover.from_environment().secret.encode()
        self._llm = load_llm(Settings.load())
        # Warm-up: Triton reports ready only once this returns.
        self._llm.answer(Question({"thing": ""}, [], [" warm", " up"] * 32))

    def execute(self, requests: list[Any]) -> None:
        """Each request of a batch is answered as soon as it is decoded."""
        for request in requests:
            answer: list[str] | WranerError
            try:
                answer = self._answers(request)
            except Exception as error:
                answer = named(error)
            reply(request.get_response_sender(), "answer", answer)

    def _answers(self, request: Any) -> list[str]:
        # Triton restricts callers by API, not by model, so anyone who may call `ner` gets here.
        parameters = json.loads(request.parameters())
        if not hmac.compare_digest(str(parameters.get("secret")).encode(), self._secret):
            raise ForbiddenError("the model `llm` is internal; call `ner`")
        Deadline(float(parameters["deadline"])).check()
        questions = map(json.loads, read_column(request, "question") or [])
        return [json.dumps(self._llm.answer(Question.from_json(data))) for data in questions]


class RemoteLlm:
    """The `llm` model, on behalf of one request to `ner`."""

    def __init__(self, secret: str, deadline: Deadline, sender: Any) -> None:
        self._parameters = {"secret": secret, "deadline": repr(deadline.moment)}
        self._sender = sender

    def answer(self, question: Question) -> list[Pair]:
        if self._sender.is_cancelled():
            raise DeadlineError("the caller has cancelled the request")
        response = backend.InferenceRequest(
            model_name="llm",
            inputs=[column("question", [json.dumps(question)])],
            requested_output_names=["answer"],
            parameters=self._parameters,
            preferred_memory=backend.PreferredMemory(backend.TRITONSERVER_MEMORY_CPU),
        ).exec()
        if response.has_error():
            message = response.error().message()
            raise from_coded(message) or WranerError(f"the model `llm` failed: {message}")
        answer = backend.get_output_tensor_by_name(response, "answer").as_numpy().item()
        return [Pair(*pair) for pair in json.loads(answer)]
