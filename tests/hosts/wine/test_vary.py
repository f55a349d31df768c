"""`vary --platform windows`: the same changed input on both platforms."""

from tests.hosts.wine.node_cli import UNDER_WINE, strict_suite
from tests.support.workspace import case, needs_node

pytestmark = needs_node
INPUTS = "absolute separators subfolder spaced-name accented-name crlf bom accent non-cp1252"
READ = "const text = fs.readFileSync(args[0], 'utf8');"


def blamed(space, names):
    only = (word for name in names.split() for word in ("--only", name))
    space.parity("vary", *UNDER_WINE, *only, "--json", "report.json")
    return {(f["case"], f["scope"]) for f in space.json("report.json")["findings"]}


def test_a_right_cli_is_green_though_it_fails_or_echoes_its_paths(wine):
    wine.write("cases/demo/fixtures/one/a.json", '{"town": "Lodz"}\n')
    code = READ + "out(path.normalize(args[0]) + ' ' + JSON.parse(text).town + process.platform)"
    strict_suite(wine, case("right", code, "a.json", fixture="one"))
    assert blamed(wine, INPUTS) == set()
    assert wine.json("report.json")["cases"][0]["statuses"] == dict.fromkeys(
        ["plain", *INPUTS.split()], "pass"
    )


def test_each_bug_needs_its_own_input(wine):
    given = {"files": {"a.txt": "some text\n"}}
    legacy = "out(fs.readFileSync(args[0], path.sep == '/' ? 'utf8' : 'latin1') + process.platform)"
    stored = "fs.writeFileSync('out.js', `import '${path.normalize(args[0])}'`)"
    strict_suite(
        wine,
        case("split", "out(args[0].split('/').pop())", "a.txt", **given),
        case("stored", stored, "a.txt", **given),
        case("legacy", legacy, "a.txt", **given),
    )
    assert blamed(wine, "absolute subfolder accent") == {
        ("split", "absolute"),
        ("stored", "subfolder"),
        ("legacy", "accent"),
    }
