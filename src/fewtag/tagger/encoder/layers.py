"""Which of an encoder's layers make a word's vector."""


def averaged_layers(count: int, top_layer: bool) -> range:
    """Return their numbers, counted from 1.

    The top quarter serves the pretraining task; the middle layers say more about names. A sentence encoder is the
    exception, and `top_layer` reads its output.
    """
    return range(count, count + 1) if top_layer else range(max(1, count // 2), -(-3 * count // 4) + 1)
