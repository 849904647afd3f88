"""The official schemas and rules, and what the build derives from them. The files are in `data/`, not in git."""

from pathlib import Path

DATA = Path(__file__).with_name("data")
