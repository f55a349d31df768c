"""Which commits a push sends, and a private checkout in which to check one."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from parity.base import git
from parity.base.cache import cache_root, digest, locked
from parity.base.clones import check_out
from parity.base.errors import ParityError
from parity.suite.project import find_project, settings_in
from parity.targets.resolve import CHECKOUT_VARIABLE

HOOK_VARIABLE = "PARITY_HOOK"  # our own hook sets it to the project's folder, from the top
_MOST_GUESSED = 10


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


def pushed_commits(repository: Repository, given: bytes, warnings: list[str]) -> list[str]:
    """From a pre-push hook's input. A deletion, or a tag of something else, sends no commit."""
    refs = [_local_object(os.fsdecode(line)) for line in given.splitlines() if line.strip()]
    if not refs and not os.environ.get(HOOK_VARIABLE):
        # pre-commit has read the input itself, and passes on one ref.
        names = ("PRE_COMMIT_TO_REF", "PRE_COMMIT_LOCAL_BRANCH") * (
            "PRE_COMMIT_REMOTE_NAME" in os.environ
        )
        refs = list(filter(None, map(os.environ.get, names)))[:1] or _unpushed(repository, warnings)
    sent = [ref for ref in refs if ref.strip("0")]
    for ref in sent:
        git.run(repository.top, "cat-file", "-e", ref)
    return list(dict.fromkeys(filter(None, map(repository.commit, sent))))


def _unpushed(repository: Repository, warnings: list[str]) -> list[str]:
    """Whatever could be on its way, where something else has read which refs are."""
    top, local = repository.top, ("--branches", "--tags")
    ahead = set(git.run(top, "rev-list", *local, "--not", "--remotes").split())
    tips = [tip for tip in git.run(top, "rev-list", "--no-walk", *local).split() if tip in ahead]
    cause = "the hook's input names no ref: nothing is pushed, or an earlier command has read it"
    if len(tips) > _MOST_GUESSED:
        raise ParityError(f"{cause}. `parity install-hooks` prints the lines that pass it on.")
    warnings.append(
        f"{cause}. So HEAD and every unpushed branch and tag are checked. `parity install-hooks` "
        "prints the lines that pass the input on"
    )
    return ["HEAD", *tips]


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
    """A clone that holds just that commit's files."""
    folder = cache_root() / "pushed" / digest(str(repository.common)) / repository.top.name
    with locked(folder):
        check_out(repository.top, commit, folder, repository.prefix)
        yield folder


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
