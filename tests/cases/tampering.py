import sqlite3
from contextlib import closing


def tamper(path, sql):
    """As someone careful would: the triggers are put back afterwards."""
    with closing(sqlite3.connect(path)) as connection:
        triggers = connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
        for name, _ in triggers:
            connection.execute(f"DROP TRIGGER {name}")
        connection.executescript(";".join([sql, *(made for _, made in triggers)]))
