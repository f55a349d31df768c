"""A small database-backed CLI that is not Node's, with a mock switch and two output formats."""

import json
import os
import sqlite3
import sys
from pathlib import Path

_, output, command, *operands = sys.argv[1:]
database = Path(os.environ["XDG_DATA_HOME"], "quotes.db")


def emit(stream, text):
    stream.buffer.write(f"{text}\n".encode())


def fail(code, status):
    emit(
        sys.stderr, json.dumps({"error": {"code": code}}) if output == "json" else f"error[{code}]"
    )
    sys.exit(status)


if os.environ.get("QUOTES_MOCK") != "1":
    fail("OFFLINE", 9)
with sqlite3.connect(database) as connection:
    if command == "import":
        connection.execute("create table quotes (symbol, price)")
        connection.executemany(
            "insert into quotes values (?, ?)", json.loads(Path(*operands).read_text())
        )
    elif command == "where":
        emit(sys.stdout, f"{database.as_posix()} {Path.cwd().as_posix()}")
    elif row := connection.execute("select * from quotes where symbol = ?", operands).fetchone():
        emit(sys.stdout, json.dumps(row) if output == "json" else f"{row[0]:6}{row[1]:>6}  ")
    else:
        fail("NOT_FOUND", 3)
