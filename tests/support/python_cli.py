"""A small Python project, and wheels for it to depend on."""

import zipfile

from tests.support.workspace import toml

SOURCE = """import os, sys

def main():
    word = "".join(sys.argv[1:2])
    if word == "--version": print("greet 1.4.0")
    elif word == "--help": print("usage: greet WORD")
    elif word == "run": exec(sys.argv[2])
    else: print("hello", word)
"""


def write_project(space, *dependencies, home="src/"):
    space.write(f"{home}greet/__init__.py", SOURCE)
    space.write(f"{home}greet/__main__.py", "from greet import main\nmain()\n")
    space.write(
        "pyproject.toml",
        f'[project]\nname = "greet"\nversion = "1.4.0"\ndependencies = {toml(dependencies)}\n'
        '[project.scripts]\ngreet = "greet:main"\n',
    )


def write_wheel(space, name, version, source="", *, tag="py3-none-any", command=""):
    """Into a folder that the workspace's installs then look in."""
    (folder := space.temp.with_name("wheels")).mkdir(exist_ok=True)
    space.env["UV_FIND_LINKS"] = str(folder)
    about = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": source,
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{about}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    if command:
        files[f"{about}/entry_points.txt"] = f"[console_scripts]\n{command} = {name}:main\n"
    files[f"{about}/RECORD"] = "".join(f"{each},,\n" for each in (*files, f"{about}/RECORD"))
    with zipfile.ZipFile(path := folder / f"{name}-{version}-{tag}.whl", "w") as wheel:
        for each, text in files.items():
            wheel.writestr(each, text)
    return path
