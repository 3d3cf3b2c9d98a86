"""Where numba keeps the compiled engine."""

from hashlib import blake2b
from pathlib import Path

ENGINE = Path(__file__).resolve().parent.parent / "recommender" / "engine"


def cache_folder(sources: Path = ENGINE) -> Path:
    """One for each version of the sources. numba itself misses a change to a function in another file."""
    version = blake2b(b"".join(path.read_bytes() for path in sorted(sources.rglob("*.py"))), digest_size=6)
    return sources / "__pycache__" / f"numba-{version.hexdigest()}"
