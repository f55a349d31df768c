"""The codes in a Python enum, dict or list."""

import ast
import warnings
from collections.abc import Iterator

from parity.features.reference.entries import Entry, Unreadable, choose_export, not_a_literal

_WRAPPERS = ("MappingProxyType", "frozenset", "tuple", "list", "set", "dict", "OrderedDict")
_PLAIN_BASES = ("Enum", "StrEnum", "IntEnum", "str", "int", "object")
_CHANGERS = ("update", "setdefault", "pop", "popitem", "clear", "append", "extend", "insert",
             "add", "remove", "discard")  # fmt: skip
_Value = ast.expr | ast.ClassDef


def python_entries(text: str, wanted: str) -> list[Entry]:
    try:
        with warnings.catch_warnings(action="ignore"):  # the file's own, such as a bad escape
            module = _Module(ast.parse(text))
    except (SyntaxError, ValueError) as error:
        raise Unreadable(getattr(error, "lineno", 0) or 0, "the file has a syntax error") from None
    likely = [name for name, value in module.values.items() if _holds_codes(name, value)]
    return module.entries_of(choose_export(wanted, module.values, likely), ())


class _Module:
    def __init__(self, tree: ast.Module) -> None:
        self._tree = tree
        self.values = dict(_declarations(tree.body))

    def entries_of(self, name: str, trail: tuple[str, ...]) -> list[Entry]:
        return self._entries(self._declared(name, trail), (*trail, name))

    def _declared(self, name: str, trail: tuple[str, ...]) -> _Value:
        value = self.values[name]
        if name in trail:
            raise Unreadable(value.lineno, f"{name} is made from itself")
        bindings = sorted(line for bound, line in _bindings(self._tree) if bound == name)
        changes = [line for changed, line in _changes(self._tree) if changed == name]
        for line in (*bindings[1:], *changes):
            raise Unreadable(line, f"{name} is changed after it is declared")
        return value

    def _entries(self, value: _Value, trail: tuple[str, ...]) -> list[Entry]:
        value = _unwrapped(value)
        match value:
            case ast.ClassDef():
                return list(self._members(value, trail))
            case ast.Name(name) if name in self.values:
                return self.entries_of(name, trail)
            case ast.BinOp(left, ast.BitOr() | ast.Add(), right):
                return self._entries(left, trail) + self._entries(right, trail)
            case ast.Dict(keys, items):
                named = [
                    (key and self._code(key, trail), item)
                    for key, item in zip(keys, items, strict=True)
                ]
            case ast.Call(ast.Name("dict"), [], keywords):
                named = [(keyword.arg, keyword.value) for keyword in keywords]
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                named = [(None, i.value) if isinstance(i, ast.Starred) else ("", i) for i in items]
            case _:
                raise not_a_literal(value.lineno, ast.unparse(value))
        entries = []
        for key, item in named:
            if isinstance(key, str):
                entries.append(Entry(key, self._code(item, trail), item.lineno))
            else:  # unpacked with * or **
                entries += self._entries(item, trail)
        return entries

    def _members(self, enum: ast.ClassDef, trail: tuple[str, ...]) -> Iterator[Entry]:
        bases = [_last_name(base) for base in enum.bases]
        for base in bases:
            if isinstance(self.values.get(base), ast.ClassDef):
                yield from self.entries_of(base, trail)
            elif base not in _PLAIN_BASES:
                raise Unreadable(enum.lineno, f"its base {base} is declared elsewhere")
        members: dict[str, str | None] = {}
        for statement in enum.body:
            if isinstance(statement, ast.FunctionDef):
                if statement.name == "_generate_next_value_":
                    raise not_a_literal(statement.lineno, statement.name)
            elif not _is_inert(statement):
                if not (declared := list(_declarations([statement]))):
                    raise not_a_literal(statement.lineno, ast.unparse(statement))
                for name, value in declared:
                    if name.startswith("__") or (name.startswith("_") and name.endswith("_")):
                        continue
                    if isinstance(value, ast.Call) and _last_name(value.func) == "auto":
                        members[name] = name.lower() if "StrEnum" in bases else None
                    elif isinstance(value, ast.Name) and value.id in members:
                        continue  # an alias
                    else:
                        members[name] = self._code(value, trail)
                    yield Entry(name, members[name], statement.lineno)

    def _code(self, value: _Value, trail: tuple[str, ...]) -> str:
        match value:
            case ast.Constant(str() | int() as code) if not isinstance(code, bool):
                return str(code)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() as number)):
                return str(-number)
            case ast.Name(name) if name in self.values:
                return self._code(self._declared(name, trail), (*trail, name))
        raise not_a_literal(value.lineno, ast.unparse(value))


def _declarations(body: list[ast.stmt]) -> Iterator[tuple[str, _Value]]:
    for statement in body:
        match statement:
            case ast.ClassDef(name):
                yield name, statement
            case ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                yield name, value
            case ast.Assign(targets, value):
                yield from ((t.id, value) for t in targets if isinstance(t, ast.Name))


def _bindings(scope: ast.AST) -> Iterator[tuple[str, int]]:
    """Each place where a name of the module is given a value, in any branch."""
    for node in ast.iter_child_nodes(scope):
        match node:
            case ast.ClassDef(name) | ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                yield name, node.lineno
            case ast.Name(name, ast.Store() | ast.Del()):
                yield name, node.lineno
            case ast.AnnAssign(value=None):
                pass
            case _:
                yield from _bindings(node)


def _changes(tree: ast.Module) -> Iterator[tuple[str, int]]:
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(ast.Name(name), _, ast.Store() | ast.Del()):
                yield name, node.lineno
            case ast.Attribute(ast.Name(name), attribute, context):
                if attribute in _CHANGERS or not isinstance(context, ast.Load):
                    yield name, node.lineno
            case ast.Call(ast.Name("setattr" | "extend_enum"), [ast.Name(name), *_]):
                yield name, node.lineno
            case ast.Global(names):
                yield from ((name, node.lineno) for name in names)


def _is_inert(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
            return True
    return False


def _holds_codes(name: str, value: _Value) -> bool:
    if isinstance(value, ast.ClassDef):
        return any(_last_name(base).endswith("Enum") for base in value.bases)
    containers = ast.Dict | ast.List | ast.Tuple | ast.Set
    return not name.startswith("__") and isinstance(_unwrapped(value), containers)


def _unwrapped(value: _Value) -> _Value:
    match value:
        case ast.Call(function, [inner], []) if _last_name(function) in _WRAPPERS:
            return _unwrapped(inner)
    return value


def _last_name(node: ast.expr) -> str:
    return ast.unparse(node).rpartition(".")[2]
