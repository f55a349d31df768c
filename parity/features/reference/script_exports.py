"""The codes in a TypeScript or JavaScript object, array or enum."""

import ast
import re
from collections.abc import Iterator

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from parity.features.reference.entries import Entry, Unreadable, choose_export, not_a_literal

_WRAPPERS = ("as_expression", "satisfies_expression", "parenthesized_expression")
_CONTAINERS = ("object", "array", "enum_body")
_COMMON_JS = re.compile(r"(?:module\.)?exports\.")
_CHANGERS = re.compile(
    r"Object\.(assign|defineProperty|defineProperties)|Reflect\.(set|defineProperty|deleteProperty)"
)
_ARRAY_CHANGERS = ("push", "unshift", "splice", "pop", "shift", "fill")


def script_entries(text: str, wanted: str, *, jsx: bool) -> list[Entry]:
    grammar = tree_sitter_typescript
    language = Language(grammar.language_tsx() if jsx else grammar.language_typescript())
    script = _Script(Parser(language).parse(text.encode()).root_node)
    if wanted not in script.values and (broken := _first_error(script.root)):
        raise Unreadable(_line(broken), "the file has a syntax error")
    likely = [
        name
        for name, values in script.values.items()
        if _unwrapped(values[0]).type in _CONTAINERS and name != "module.exports"
    ]
    if not wanted and not likely and "module.exports" in script.values:
        wanted = "module.exports"
    return script.entries_of(choose_export(wanted, script.values, likely), ())


class _Script:
    def __init__(self, root: Node) -> None:
        self.root = root
        self.values: dict[str, list[Node]] = {}
        self._statements: dict[str, list[Node]] = {}
        for statement in root.named_children:
            for name, value in _declarations(statement):
                if _says_something(name, value):
                    self.values.setdefault(name, []).append(value)
                    self._statements.setdefault(name, []).append(statement)

    def entries_of(self, name: str, trail: tuple[str, ...]) -> list[Entry]:
        values = self._declared(name, trail)
        return [entry for value in values for entry in self._entries(value, (*trail, name))]

    def _declared(self, name: str, trail: tuple[str, ...]) -> list[Node]:
        values = self.values[name]
        if name in trail:
            raise Unreadable(_line(values[0]), f"{name} is made from itself")
        for statement in self._statements[name]:
            if broken := _first_error(statement):
                raise Unreadable(_line(broken), "the declaration has a syntax error")
        if len(values) > 1 and any(value.type != "enum_body" for value in values):  # enums merge
            raise Unreadable(_line(values[1]), f"{name} is declared twice")
        for node in _walk(self.root):
            if _changed_by(node) == name and node.child_by_field_name("right") not in values:
                raise Unreadable(_line(node), f"{name} is changed after it is declared")
        return values

    def _entries(self, value: Node, trail: tuple[str, ...]) -> list[Entry]:
        value = _unwrapped(value)
        if value.type == "identifier" and _text(value) in self.values:
            return self.entries_of(_text(value), trail)
        if value.type not in _CONTAINERS:
            raise not_a_literal(_line(value), _text(value))
        entries = []
        for member in _parts(value):
            line = _line(member)
            if member.type == "spread_element":
                entries += self._entries(_parts(member)[0], trail)
            elif member.type in ("pair", "enum_assignment"):
                key, code = _parts(member)
                entries.append(Entry(_key(key), self._code(code, trail), line))
            elif value.type == "enum_body":
                entries.append(Entry(_key(member), None, line))
            else:
                name = _text(member) if value.type == "object" else ""
                entries.append(Entry(name, self._code(member, trail), line))
        return entries

    def _code(self, node: Node, trail: tuple[str, ...]) -> str:
        node = _unwrapped(node)
        name = _text(node)
        if node.type in ("identifier", "shorthand_property_identifier") and name in self.values:
            return self._code(self._declared(name, trail)[0], (*trail, name))
        return _literal(node)


def _declarations(statement: Node) -> Iterator[tuple[str, Node]]:
    """Each top-level name and its value."""
    if statement.type in ("export_statement", "ambient_declaration", "expression_statement"):
        if default := statement.child_by_field_name("value"):
            yield "default", default
        for part in _parts(statement):
            yield from _declarations(part)
    elif statement.type in ("lexical_declaration", "variable_declaration", "export_clause"):
        fields = ("alias", "name") if statement.type == "export_clause" else ("name", "value")
        for part in _parts(statement):
            name, value = map(part.child_by_field_name, fields)
            if name and value:
                yield _text(name), value
    elif statement.type == "enum_declaration":
        yield _text(_parts(statement)[0]), _parts(statement)[-1]
    elif statement.type == "assignment_expression":
        left, right = _parts(statement)
        if _COMMON_JS.match(_text(left)) and "." not in (key := _COMMON_JS.sub("", _text(left))):
            yield key, right
        elif _text(left) == "module.exports":
            yield "module.exports", right
            for pair in _parts(_unwrapped(right)):
                if pair.type == "pair" and _unwrapped(_parts(pair)[1]).type != "string":
                    yield _text(_parts(pair)[0]).strip("'\""), _parts(pair)[1]


def _says_something(name: str, value: Node) -> bool:
    """Not so `exports.X = X`, nor the `exports.X = void 0` that compiled TypeScript starts with."""
    return _text(_unwrapped(value)) != name and not _text(value).endswith("void 0")


def _changed_by(node: Node) -> str | None:
    """The name of the variable that this expression assigns to, adds to or deletes from."""
    target = None
    if node.type in ("assignment_expression", "augmented_assignment_expression"):
        target = node.child_by_field_name("left")
        if target and (name := _COMMON_JS.sub("", _text(target))).isidentifier():
            return name if _says_something(name, _parts(node)[-1]) else None
    elif node.type == "unary_expression" and _text(node).startswith("delete"):
        target = node.child_by_field_name("argument")
    elif node.type == "call_expression":
        callee, arguments = _parts(node)[0], _parts(_parts(node)[-1])
        if _CHANGERS.fullmatch(_text(callee)) and arguments:
            return _COMMON_JS.sub("", _text(_unwrapped(arguments[0])))
        if _text(callee).rpartition(".")[2] in _ARRAY_CHANGERS:
            target = callee
    owner = target.child_by_field_name("object") if target else None
    return _COMMON_JS.sub("", _text(_unwrapped(owner))) if owner else None


def _unwrapped(node: Node) -> Node:
    """The value inside `as const`, `satisfies`, parentheses and `Object.freeze`."""
    while parts := _parts(node):
        if node.type in _WRAPPERS:
            node = parts[0]
        elif node.type == "type_assertion":
            node = parts[-1]
        elif node.type == "call_expression" and _text(parts[0]) == "Object.freeze":
            if len(arguments := _parts(parts[-1])) != 1:
                break
            node = arguments[0]
        else:
            break
    return node


def _key(node: Node) -> str:
    return _text(node) if node.type == "property_identifier" else _literal(node)


def _literal(node: Node) -> str:
    source = _text(node)
    if node.type in ("string", "template_string"):
        return "".join(map(_fragment, node.named_children))
    if node.type in ("number", "unary_expression"):
        try:
            return str(int(source, 0))
        except ValueError:
            pass
    raise not_a_literal(_line(node), source)


def _fragment(node: Node) -> str:
    source = _text(node)
    if node.type == "string_fragment":
        return source
    if re.fullmatch(r"\\(x\w\w|u\w{4}|[\\'\"nrt])", source):  # these mean the same in Python
        return str(ast.literal_eval(f'"{source}"'))
    raise not_a_literal(_line(node), source)


def _first_error(node: Node) -> Node | None:
    if not node.has_error:
        return None
    return next((part for part in _walk(node) if part.is_error or part.is_missing), node)


def _walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def _parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _text(node: Node) -> str:
    return (node.text or b"").decode()


def _line(node: Node) -> int:
    return node.start_point[0] + 1
