"""A scratch database, and dbt projects that snapshot into it."""

import json
import os
import re
import tempfile
from collections import Counter
from pathlib import Path

import psycopg2
from dbt.cli.main import dbtRunner

ROOT = Path(__file__).resolve().parents[2]
THE_MACRO = re.search(r"```jinja\n(\{% materialization.*?)```", (ROOT / "docs/dbt.md").read_text(), re.S)[1]
# With one clock for both, dbt's own rows and the package's have the same times.
CLOCK_MACRO = "{% macro postgres__snapshot_get_time() %}public.clock(){% endmacro %}"


def connect(database):
    connection = psycopg2.connect(dbname=database)
    connection.autocommit = True
    return connection


def expect(found, wanted):
    assert found == wanted, f"\n   found: {found}\n  wanted: {wanted}"


class Database:
    """dbt connects to it as `analyst`, an ordinary role."""

    def __enter__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.server = connect("postgres").cursor()
        self.server.execute("CREATE ROLE analyst LOGIN; CREATE ROLE viewer")
        self.server.execute("CREATE DATABASE warehouse OWNER analyst")
        self.cursor = connect("warehouse").cursor()
        self.sql("CREATE EXTENSION merge_history; SET ROLE analyst")
        self.set_clock("2024-01-01 12:00")
        return self

    def __exit__(self, *_):
        self.cursor.connection.close()
        self.server.execute("DROP DATABASE warehouse WITH (FORCE)")
        self.server.execute("DROP ROLE analyst, viewer")
        self.server.connection.close()
        self.folder.cleanup()

    def sql(self, statements):
        self.cursor.execute(statements)
        return self.cursor.fetchall() if self.cursor.description else None

    def lines(self, query):
        return [" ".join(map(str, row)) for row in self.sql(query)]

    def set_clock(self, time):
        self.sql(f"CREATE OR REPLACE FUNCTION clock() RETURNS timestamp STABLE RETURN '{time}'::timestamp")

    def rows(self, table):
        """All that the two kinds of snapshot must agree on. Of dbt_scd_id, that is that each row has its own."""
        rows = [row for row, in self.sql(f"SELECT to_jsonb(t) FROM {table} t")]
        ids = {row.pop("dbt_scd_id", None) or row.pop("version_id") for row in rows}
        assert len(ids) == len(rows) and None not in ids, f"{table} has ids that are NULL or repeat"
        return Counter(
            json.dumps({name: value for name, value in row.items() if not name.startswith("merge_history_")})
            for row in rows
        )


class Project:
    """Snapshots, given as {name: config}, into the schema `name`. A config's `query` is the snapshot's query."""

    def __init__(self, database, name, snapshots, package=True, clock=True):
        self.name = name
        self.folder = Path(database.folder.name, name)
        output = {"type": "postgres", "host": os.environ["PGHOST"], "port": int(os.environ["PGPORT"]),
                  "user": "analyst", "password": "", "dbname": "warehouse", "schema": name}
        self.write("profiles.yml", json.dumps({name: {"target": "test", "outputs": {"test": output}}}))
        self.write("dbt_project.yml", json.dumps({"name": name, "profile": name}))
        self.write("packages.yml", json.dumps({"packages": [{"local": str(ROOT / "dbt")}]}))
        self.write("macros/clock.sql", CLOCK_MACRO if clock else "")
        self.use_package(package)
        self.define(snapshots)
        self.invoke("deps")

    def write(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text)
        self.manifest = None

    def use_package(self, used):
        self.write("macros/snapshot.sql", THE_MACRO if used else "")

    def define(self, snapshots):
        for name, given in snapshots.items():
            config = {"unique_key": "id", **given}
            query = config.pop("query", "select * from public.source")
            arguments = ", ".join(f"{key}={value!r}" for key, value in config.items())
            self.write(f"snapshots/{name}.sql",
                       f"{{% snapshot {name} %}}\n{{{{ config({arguments}) }}}}\n{query}\n{{% endsnapshot %}}")

    def invoke(self, *arguments):
        folder = str(self.folder)
        outcome = dbtRunner(self.manifest).invoke(
            [*arguments, "--project-dir", folder, "--profiles-dir", folder, "--log-level", "none",
             "--log-level-file", "none", "--no-version-check"])
        if outcome.exception:
            raise outcome.exception
        return outcome.result

    def attempt(self, *arguments, command="snapshot"):
        """Returns dbt's result for each node, by name."""
        self.manifest = self.manifest or self.invoke("parse")
        return {result.node.name: result for result in self.invoke(command, *arguments)}

    def run(self, *arguments, command="snapshot"):
        results = self.attempt(*arguments, command=command)
        failures = [f"{self.name}.{name}: {it.message}" for name, it in results.items() if it.status != "success"]
        assert results and not failures, "\n".join(failures)
        return results

    def expect_error(self, name, text):
        result = self.attempt("--select", name)[name]
        assert result.status == "error" and text in result.message, result.message
