"""One way in which a case can be run differently."""

from collections.abc import Callable
from typing import NamedTuple


class Surroundings(NamedTuple):
    """The result must not change."""

    name: str
    summary: str
    suffix: str = ""  # of the sandbox's name
    is_linked: bool = False
    env: Callable[[], dict[str, str] | None] = dict  # None if this machine cannot provide it
    umask: int | None = None
    has_home: bool = True
    on_windows: bool = False
    recodes: bool = False  # text outside ASCII may rightly be read and printed in another way


class Input(NamedTuple):
    """The result may change, and the platforms must still agree on it."""

    name: str
    summary: str
    suspect: str = ""  # the well-known cause, where the output shows no other
    spelling: Callable[[str], str] | None = None  # of an argument, with each platform's separator
    place: Callable[[str], str] | None = None  # of a file that an argument names
    content: Callable[[str], str] | None = None


Variation = Surroundings | Input
