"""Whether a suite's noise rule matches text that the target itself can print."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from parity.base import git
from parity.base.regexes import Regex
from parity.model.policy import NoiseRule
from parity.targets.model import Target

_DISTINCTIVE = 12  # characters of plain text that are unlikely to recur by chance
_NOT_THE_PROGRAM = {"node_modules", "test", "tests", "__tests__", "docs", "fixtures", "golden"}
_NOT_CODE = re.compile(r"\.(md|txt|log|golden|snap|lock|map)$|[._](test|spec)\.\w+$|^suite\.toml$")
_STRING = re.compile(r"""(["'`])((?:\\.|(?!\1)[^\\\n]){1,2000})\1""")
_TEXT_RUN = re.compile(r"[^\x00-\x08\x0a-\x1f\ufffd]{4,}")
# A regex's escaped punctuation and plain characters, unless a quantifier makes them optional.
_REGEX_PIECE = re.compile(
    r"(?:\\(?P<escaped>[^\w])|(?P<plain>[^\\\[\](){}.*+?^$|]))(?![*?{])"
    r"|\\.|\[(?:\\.|[^\]])*\]|\(\?(?:P?<\w+>|\w*[:)])?|\{[\d,]*\}|.",
    re.DOTALL,
)


def literal_runs(pattern: str) -> list[str]:
    """The long stretches of plain text in a regex."""
    text = "".join(m["escaped"] or m["plain"] or "\0" for m in _REGEX_PIECE.finditer(pattern))
    return [run.strip() for run in text.split("\0") if len(run.strip()) >= _DISTINCTIVE]


def matches_own_line(rule: NoiseRule, line: str) -> bool:
    """`line` may be only the start of what the CLI prints, and the rule may spell out more."""
    runs, width = literal_runs(rule.pattern), min(len(line), 2 * _DISTINCTIVE)
    stretches = [line[start : start + width] for start in range(len(line) - width + 1)]
    return bool(Regex("noise.pattern", rule.pattern, len(line)).search(line)) or any(
        s in run for s in stretches for run in runs
    )


def source_files(target: Target) -> list[Path]:
    """The target's own code. An interpreter is the runtime, so it is left out."""
    files = [Path(word) for word in target.argv if os.path.isabs(word) and os.path.isfile(word)]
    files = files[1:] or files
    folders = [target.package] if target.package else []
    if target.kind == "checkout" or target.tree:
        folders = [target.root]
    for folder in folders:
        tracked = git.ask(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        names = tracked.split("\0") if tracked else list(_walk(folder))
        files += [folder / name for name in names if _is_code(name) and (folder / name).is_file()]
    return list(dict.fromkeys(files))


def _is_code(name: str) -> bool:
    *folders, file = name.split("/")
    hidden = any(folder.startswith(".") for folder in folders)
    return not hidden and _NOT_THE_PROGRAM.isdisjoint(folders) and not _NOT_CODE.search(file)


def _walk(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if _is_code(f"{name}/file"))
        yield from (Path(parent, name).relative_to(folder).as_posix() for name in sorted(names))


def first_match(rule: NoiseRule, files: Sequence[Path]) -> tuple[Path, str] | None:
    """A file, and the line, string or run of text in a binary that the rule would strip."""
    runs = literal_runs(rule.pattern)
    for path in files:
        text = path.read_bytes().decode(errors="replace")
        is_binary, pattern = "\0" in text, Regex("noise.pattern", rule.pattern, 3 * len(text))
        for line in _TEXT_RUN.findall(text):
            if not is_binary and line.lstrip().startswith(("//", "# ", "* ", "/*")):
                continue
            strings = [s for m in _STRING.finditer(line) for s in m[2].split("\\n")]
            for candidate in (*strings, line.strip()):
                if pattern.search(candidate) or any(run in candidate for run in runs):
                    return path, candidate
    return None
