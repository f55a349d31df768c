"""The noxfile and the workflow that `init` writes."""

import json
import re
from importlib import metadata, resources
from urllib.parse import urlsplit

from parity.features.adopt.recipe import Recipe

UNKNOWN_SOURCE = "git+https://EDIT-THIS-LINE.invalid/cli-smoke-parity.git"
NOXFILE = """\
import nox
from parity.sessions import register

register()  # collect, compare, golden, check and the rest; `nox --list` shows them
nox.options.sessions = ["check"]
"""
_SET_UP_NODE = ("- uses: actions/setup-node@v4", "  with:", "    node-version: lts/*")


def own_source() -> str | None:
    """The git URL that this copy was installed from, if a CI runner could reach it."""
    try:
        recorded = metadata.distribution("cli-smoke-parity").read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        return None
    return git_source(json.loads(recorded or "{}"))


def git_source(origin: dict[str, object]) -> str | None:
    """From an installer's direct_url.json."""
    url, vcs = urlsplit(str(origin.get("url", ""))), origin.get("vcs_info")
    if not (isinstance(vcs, dict) and vcs.get("vcs") == "git") or url.scheme == "file":
        return None
    # A login in the URL must not be committed. SSH's `git@` is no secret.
    host = url.netloc if url.netloc.startswith("git@") else url.netloc.rpartition("@")[2]
    folder = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return f"git+{url.scheme}://{host}{url.path}@{vcs['commit_id']}{folder}"


def workflow(recipe: Recipe, source: str | None, prefix: str, *, installable: bool) -> str:
    """`prefix` leads from the repository's top to the project."""
    set_up = list(_SET_UP_NODE if recipe.toolchain == "node" else ())
    if recipe.toolchain == "python" and installable:
        set_up.append("- run: python -m pip install .")
    elif "entry" not in recipe.target:  # `collect` builds an entry point itself
        set_up.append(f"# Install or build {recipe.name} here, if the runner does not have it.")
    values = {
        "SOURCE_NOTE": "Where this tool is installed from."
        if source
        else "EDIT: this tool is on no package index, so give its git URL here.",
        "SOURCE": source or UNKNOWN_SOURCE,
        "SUITE": recipe.name,
        "FOLDER": json.dumps(prefix.rstrip("/") or "."),
        "ARTIFACTS": json.dumps(f"{prefix}.parity/artifacts/{recipe.name}"),
        "SET_UP": "".join(f"\n      {line}" for line in set_up),
    }
    template = resources.files(__package__).joinpath("workflow.yml").read_text(encoding="utf-8")
    return re.sub(r"%([A-Z_]+)%", lambda found: values[found[1]], template)
