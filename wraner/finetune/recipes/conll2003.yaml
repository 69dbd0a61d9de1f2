# The paper's setting: CoNLL-2003 alone. Its text is for research only, and so is this adapter.
extends: llama2-7b
steps: 1000
sets:
  conll2003: {}
