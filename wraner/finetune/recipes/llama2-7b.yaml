# The paper's large model. The base is gated: accept its licence, and set HF_TOKEN.
extends: tinyllama
base: meta-llama/Llama-2-7b-chat-hf
learning_rate: 2.0e-4
gradient_checkpointing: true
