"""One case's keys over another's: the defaults', a format's or a platform's."""

from typing import Any

from msgspec import to_builtins

from parity.base.errors import ParityError
from parity.base.tomlkeys import convert
from parity.expectations import EXPECTATIONS, CaseKeys
from parity.model.case import Case

_MERGED_TABLES = ("env", "files", "expect", "mcp", "per_format", "stubs")
_BY_NAME = ("files", "calls")  # of `expect`
_JOINED_LISTS = ("pass_env", "secret_env")
# These say which cases there are, and every platform must have the same.
_SAME_EVERYWHERE = (
    "id", "chain", "formats", "per_format", "per_platform", "sweep", "groups", "live", "platforms",
    "new_only", "stable",
)  # fmt: skip


def merge(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = base | over
    for key in base.keys() & over.keys():
        if key in _MERGED_TABLES and isinstance(over[key], dict) and isinstance(base[key], dict):
            merged[key] = base[key] | over[key]
        elif key in _JOINED_LISTS and isinstance(over[key], list):
            merged[key] = base[key] + over[key]
        elif key == "per_platform" and _are_tables(base[key], over[key]):
            names = base[key] | over[key]
            merged[key] = {n: merge(base[key].get(n, {}), over[key].get(n, {})) for n in names}
    for key in _BY_NAME if "expect" in base.keys() & over.keys() else ():
        old, new = (isinstance(t["expect"], dict) and t["expect"].get(key) for t in (base, over))
        if new and isinstance(old, dict) and isinstance(new, dict):
            merged["expect"][key] = old | new
    for each in EXPECTATIONS if "expect" in base and isinstance(over.get("expect"), dict) else ():
        taken_back = each.key in over["expect"] and over["expect"][each.key] == each.blank
        if taken_back and base["expect"].get(each.key):
            del merged["expect"][each.key]
    return merged


def _are_tables(*values: Any) -> bool:
    return all(isinstance(v, dict) and all(isinstance(t, dict) for t in v.values()) for v in values)


def case_of(table: dict[str, Any], where: str) -> Case:
    convert(table, CaseKeys, where)
    return convert(table, Case, where)


def on_platform(case: Case, family: str, where: str = "") -> Case:
    """With its keys for that platform. It keeps `per_platform`, which says what differs."""
    own = next((keys for name, keys in case.per_platform.items() if name == family), None)
    if not own:
        return case
    where = f"{where}: per_platform.{family}"
    for key in own.keys() & _SAME_EVERYWHERE:
        raise ParityError(f"{where} cannot set {key}, which every platform must share.")
    return case_of(merge(to_builtins(case), own), where)


def variants_of(case: Case, where: str = "") -> list[Case]:
    return [case, *(on_platform(case, family, where) for family in case.per_platform)]
