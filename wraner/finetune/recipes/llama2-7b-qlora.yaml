# The same with the frozen weights in 4 bits, for a smaller GPU. Needs the extra `qlora`.
extends: llama2-7b
four_bit: true
