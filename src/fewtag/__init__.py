"""A named-entity tagger from raw text, a partial list of names and a few questions."""

import lazy_loader

# The public names are in __init__.pyi. They load on first use, so that importing fewtag costs nothing.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
