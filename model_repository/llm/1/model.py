from wraner.server.llm_model import LlmModel


class TritonPythonModel(LlmModel):
    pass
