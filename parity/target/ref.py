"""A temporary worktree of another commit, which leaves the user's own tree alone."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from parity import git
from parity.errors import ParityError
from parity.files import remove_tree


@contextmanager
def checkout_of(ref: str, folder: Path) -> Iterator[Path]:
    """What `folder` is at `ref`."""
    inside = git.ask(folder, "rev-parse", "--show-prefix")
    if inside is None:
        raise ParityError(f"--compare-ref needs a git repository, and {folder} is not in one.")
    commit = git.commit_of(folder, ref)
    if commit is None:
        raise ParityError(f"--compare-ref {ref!r} is not a commit in {folder}. Fetch it first.")
    parent = Path(os.path.realpath(tempfile.mkdtemp(prefix="parity-ref-")))
    tree = parent / "tree"
    try:
        no_hooks = f"core.hooksPath={parent / 'no-hooks'}"
        git.run(folder, "-c", no_hooks, "worktree", "add", "--detach", str(tree), commit)
        if (tree / ".gitmodules").exists():
            git.run(tree, "submodule", "update", "--init", "--recursive")
        yield tree / inside
    finally:
        remove_tree(parent)
        git.ask(folder, "worktree", "remove", "--force", str(tree))
