# The paper's tiny model, on the default's sets. Meant for a GPU.
extends: default
base: TinyLlama/TinyLlama-1.1B-Chat-v1.0
steps: 3000
sequences_per_step: 8
learning_rate: 3.0e-4
frozen_layers: 0
compile: false
