"""The labeller is a small fitted network that turns a few examples in raw text into tag probabilities for all of it.

A `Space` describes the text, and `Examples` the evidence. `likeness` and `answers` make the first pass's features from
them; `growth`, `candidates` and `residuals` add the second's from the first's output. A cell is a label at a token.
The weights depend on every feature and on their order, so after any change run `python -m benchmarks.labeller`.
"""
