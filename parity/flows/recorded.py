"""The stand-in's recorded Windows run, so that a fresh machine has something to compare with."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from parity.artifact.model import Artifact
from parity.flows.sides import read_source, suite_if_here
from parity.options import CompareOptions

if TYPE_CHECKING:
    from parity.suite.model import Suite

RECORDED = "windows-wine-recorded"
RECORDED_WARNING = (
    f"{RECORDED} did not run now: it is the stand-in under Wine, recorded earlier. For a run of "
    "your own, collect with --platform windows"
)


def recording_path(suite: "Suite") -> Path:
    return (suite.folder / suite.file.target.stand_in).with_name("windows-wine.json")


def recorded_side(options: CompareOptions, sides: Mapping[str, Artifact]) -> Artifact | None:
    """Only for a lone stand-in run that compare found by itself.

    Against a real target an old recording would hide a new regression, and whoever names
    artifacts or requires platforms is asking about runs of their own.
    """
    named = options.mac or options.windows or options.linux or options.artifact or options.dir
    if named or options.require or len(sides) != 1 or RECORDED in sides:
        return None
    (found,) = sides.values()
    if not found.is_stand_in:
        return None
    suite = suite_if_here(options.suite)
    if not (suite and suite.file.target.stand_in and (path := recording_path(suite)).is_file()):
        return None
    recorded = read_source(path).artifact
    return recorded if recorded.is_stand_in and recorded.run_id != found.run_id else None
