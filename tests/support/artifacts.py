"""Artifacts replayed from given bytes through the real normalizer, for any platform."""

import os

from parity.base import platforms
from parity.checks.baseline import check_baseline
from parity.model.artifact import (
    FORMAT_VERSION,
    SCHEMA_VERSION,
    Artifact,
    Data,
    Raw,
    Record,
    Selection,
    TargetInfo,
)
from parity.model.placeholders import fill_all
from parity.observe.observation import Observer
from parity.store.artifacts import write_artifact
from parity.suite.contract import steps_of, view_of
from parity.suite.load import load_suite


def ran(stdout="", stderr="", exit_code=0, outcome="exited", paths=None, **fields):
    streams = [Data.of(s.encode() if isinstance(s, str) else s) for s in (stdout, stderr)]
    return {
        "exit_code": exit_code if outcome == "exited" else None,
        "outcome": outcome,
        "raw": Raw(*streams, paths or {}),
        **fields,
    }


def replay(suite_path, platform, runs, *, version="1.2.3", **fields):
    """`runs` maps case ids to what `ran` returns."""
    suite = load_suite(suite_path)
    observer = Observer(suite.policy, ["tool"])
    sequence, records = [], []
    for case in (case for case in suite.cases if case.id in runs):
        (step,) = fill_all(
            steps_of(suite, [case], platforms.family(platform)), {"<VERSION>": version}
        )
        blank = {"stdout_normalized": "", "stderr_normalized": "", "comparable": {}}
        view = view_of(suite, case, step)
        record = Record(id=case.id, args=case.args, view=view, **blank, **runs[case.id])
        sequence.append(step)
        records.append(observer.observe(step, record))
    defaults = {
        "run_id": os.urandom(8).hex(),
        "label": platforms.name(platform, fields.get("emulator")),
        "suite": suite.name,
        "target": TargetInfo("command", ["tool"], ["tool"]),
        "selection": Selection(False),
    }
    artifact = Artifact(
        schema_version=SCHEMA_VERSION,
        format_version=FORMAT_VERSION,
        platform=platform,
        policy=suite.policy,
        sequence=sequence,
        cases=records,
        **(defaults | fields),
    )
    artifact.baseline = check_baseline(artifact)
    return artifact


def save(space, name, platform, runs, **fields):
    """Replay the workspace's demo suite into a file."""
    artifact = replay(space.root / "cases/demo/suite.toml", platform, runs, **fields)
    write_artifact(space.root / name, artifact)
    return name
