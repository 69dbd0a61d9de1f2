from wraner.server.ner_model import NerModel


class TritonPythonModel(NerModel):
    pass
