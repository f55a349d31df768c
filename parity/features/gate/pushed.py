"""Which commits a push sends, and a private checkout in which to check one."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from parity.base import git
from parity.base.cache import cache_root, digest, locked
from parity.base.errors import ParityError
from parity.base.files import remove_tree
from parity.suite.project import find_project, settings_in
from parity.targets.resolve import CHECKOUT_VARIABLE

HOOK_VARIABLE = "PARITY_HOOK"  # our own hook sets it to the project's folder, from the top


class Repository(NamedTuple):
    top: Path
    common: Path  # the .git folder that all worktrees share
    prefix: str  # from the top to the project

    @classmethod
    def find(cls) -> "Repository":
        """Under our hook without reading the working tree, which may be in any state."""
        if folder := os.environ.get(HOOK_VARIABLE):
            return cls.at(Path.cwd())._replace(prefix=folder.removeprefix("./"))
        return cls.at(find_project().root)

    @classmethod
    def at(cls, root: Path) -> "Repository":
        query = ("rev-parse", "--show-toplevel", "--git-common-dir", "--show-prefix")
        if (answer := git.ask(root, *query)) is None:
            raise ParityError(f"git finds no repository at {root}. Run `git init` first.")
        top, common, prefix = answer.split("\n")
        return cls(Path(top).resolve(), (root / common).resolve(), prefix)

    def commit(self, ref: str) -> str | None:
        return git.commit_of(self.top, ref)


def pushed_commits(repository: Repository) -> list[str]:
    """From a pre-push hook's input. A deletion, or a tag of something else, sends no commit."""
    if os.environ.get("PRE_COMMIT_REMOTE_NAME") and not os.environ.get(HOOK_VARIABLE):
        # pre-commit has read the input itself.
        names = ("PRE_COMMIT_TO_REF", "PRE_COMMIT_LOCAL_BRANCH")
        refs = [next(filter(None, map(os.environ.get, names)), "HEAD")]
    else:
        lines = [] if sys.stdin.isatty() else sys.stdin.buffer.read().splitlines()
        refs = [_local_object(os.fsdecode(line)) for line in lines if line.strip()]
        if not refs and not os.environ.get(HOOK_VARIABLE):
            refs = ["HEAD"]  # some hook managers pass nothing on, which must not mean no check
    sent = [ref for ref in refs if ref.strip("0")]
    for ref in sent:
        git.run(repository.top, "cat-file", "-e", ref)
    return list(dict.fromkeys(filter(None, map(repository.commit, sent))))


def _local_object(line: str) -> str:
    fields = line.rsplit(" ", 3)  # the first can hold spaces, as in `main@{1 day ago}`
    if len(fields) != 4:
        raise ParityError(f"--pre-push reads what git gives a pre-push hook, and not {line!r}.")
    return fields[1]


def ever_had_a_gate(repository: Repository, commit: str) -> bool:
    """False for a branch of web pages or an old tag; true for a commit that drops its suites."""
    paths = [repository.prefix + name for name in ("cases/*/suite.toml", "parity.toml")]
    settings = ("-G", r"^\[tool\.parity", commit, "--", repository.prefix + "pyproject.toml")
    last = ("log", "-1", "--format=%H")
    return bool(
        git.ask(repository.top, *last, commit, "--", *paths) != ""
        or git.run(repository.top, *last, *settings)
    )


@contextmanager
def checked_out(repository: Repository, commit: str) -> Iterator[Path]:
    """A clone that holds just that commit's files, and ignored build output from last time."""
    folder = cache_root() / "pushed" / digest(str(repository.common)) / repository.top.name
    with locked(folder):
        try:
            _check_out(repository, commit, folder)
        except ParityError:
            remove_tree(folder)  # such as a clone whose borrowed objects were since pruned
            _check_out(repository, commit, folder)
        remove_tree(folder / repository.prefix / ".parity")  # another commit's artifacts
        yield folder


def _check_out(repository: Repository, commit: str, folder: Path) -> None:
    def in_clone(*args: str) -> str:
        # --git-dir, so that a damaged clone can never send git to a repository above it.
        return git.run(folder, "--git-dir=.git", "-c", "core.hooksPath=.git/no-hooks", *args)

    source = str(repository.common)
    if not folder.exists():
        git.run(folder.parent, "clone", "--quiet", "--shared", "--no-checkout", source, folder.name)
    # Tags, for a build that takes its version from `git describe`.
    wanted = (commit, "+refs/tags/*:refs/tags/*")
    in_clone("fetch", "--quiet", "--prune", "--update-shallow", source, *wanted)
    in_clone("checkout", "--quiet", "--force", "--detach", commit)
    in_clone("clean", "--quiet", "-ffd")
    if (folder / ".gitmodules").exists():
        origin = git.ask(repository.top, "remote", "get-url", "origin") or str(repository.top)
        in_clone("config", "remote.origin.url", origin)  # a submodule's URL can be relative to it
        git.run(folder, "submodule", "--quiet", "update", "--init", "--recursive", "--force")


def redirected(env: dict[str, str], repository: Repository, clone: Path) -> dict[str, str]:
    """The environment, with the clone's folders in place of the working tree's."""

    def moved(entry: str) -> str:
        path = Path(entry).resolve()
        if not (entry and path.is_relative_to(repository.top)):
            return entry
        twin = clone / path.relative_to(repository.top)
        return str(twin if twin.exists() else path)

    # An editable install reaches the working tree through sys.path.
    sources = [entry for entry in sys.path if "site-packages" not in Path(entry).parts]
    editable = [entry for entry in sources if Path(moved(entry)).is_relative_to(clone)]
    paths = {
        "PATH": env.get("PATH", "").split(os.pathsep),
        "PYTHONPATH": [*filter(None, env.get("PYTHONPATH", "").split(os.pathsep)), *editable],
    }
    changed = {name: os.pathsep.join(map(moved, paths[name])) for name in paths if paths[name]}
    checkout = getattr(settings_in(clone / repository.prefix), "checkout", "")
    setting = checkout and str(repository.top / repository.prefix / checkout)
    if named := env.get(CHECKOUT_VARIABLE):
        changed[CHECKOUT_VARIABLE] = moved(os.path.abspath(named))
    elif setting and not Path(moved(setting)).is_relative_to(clone):
        changed[CHECKOUT_VARIABLE] = setting  # beside the working tree, so not beside the clone
    return {name: value for name, value in env.items() if name != HOOK_VARIABLE} | changed
