"""The keys under `expect`. Each knows how to validate, check and describe itself."""

from typing import Annotated, Any

from msgspec import UNSET, defstruct

from parity.base.tomlkeys import Keys, doc
from parity.expectations.calls import Calls
from parity.expectations.children import NoChildren
from parity.expectations.expectation import Expectation
from parity.expectations.files import Files
from parity.expectations.json_output import JsonSchema, JsonText, JsonValue
from parity.expectations.text import ON_TEXT, FailureCode
from parity.model.artifact import STREAMS
from parity.model.case import Case

EXPECTATIONS: tuple[Expectation[Any], ...] = (
    FailureCode(),
    *(each(stream) for stream in STREAMS for each in ON_TEXT),
    JsonValue(),
    JsonText(),
    JsonSchema(),
    Files(),
    Calls(),
    NoChildren(),
)
_Expect = defstruct("Expect", [(e.key, e.declared, UNSET) for e in EXPECTATIONS], bases=(Keys,))
# A case with `expect` spelled out, to check TOML against and to document.
CaseKeys: type[Case] = defstruct(  # type: ignore[assignment]
    "CaseKeys", [("expect", Annotated[_Expect, doc("The baseline.")], _Expect())], bases=(Case,)
)


def stated(case: Case) -> list[tuple[Expectation[Any], Any]]:
    """Each expectation that the case has, and its value."""
    return [(each, case.expect[each.key]) for each in EXPECTATIONS if each.key in case.expect]
