"""Prove that a command-line program behaves the same across platforms and builds.

The public Python surface is `parity.sessions.register`, `parity.tasks.namespace` and
`parity.__version__`. Every other name is internal.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]
