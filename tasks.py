from parity.tasks import namespace

__all__ = ["namespace"]
