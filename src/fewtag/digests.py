"""Digests of the program's own files, so that no cached result outlives the code that made it."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def program_digest(*patterns: str) -> str:
    """Return a digest of the files that the patterns match, from the root of the package."""
    digest, root = hashlib.sha256(), Path(__file__).parent
    for path in sorted(path for pattern in patterns for path in root.glob(pattern)):
        digest.update(path.read_bytes())
    return digest.hexdigest()
