# The shipped encoder adapter, for the tagger and for retrieval.
model: encoder
base: FacebookAI/roberta-base
sets: default
rank: 48
alpha: 48
steps: 1500
sequences_per_step: 6
sequences_per_pass: 6
learning_rate: 5.0e-4
warmup_steps: 60
decay_share: 0.7
lower_case: 0.15
bare_answers: 0.03
dev_sequences: 64
dev_every: 500
checkpoint_every: 500
