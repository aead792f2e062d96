"""The package leaves the rows that dbt's own snapshot does, also on a table that the two take turns on."""

import csv
import os
import re
from pathlib import Path
from unittest import SkipTest

from project import ROOT, Project, expect

CHECK = {"strategy": "check", "check_cols": "all"}
TIMESTAMP = {"strategy": "timestamp", "updated_at": "updated_at"}
DELETES = ("ignore", "invalidate", "new_record")
RENAMED = {"dbt_scd_id": "version_id", "dbt_valid_from": "Starts", "dbt_valid_to": "ends", "dbt_updated_at": "seen"}


class Comparison:
    def __init__(self, database, snapshots):
        self.database, self.snapshots, self.steps = database, snapshots, 0
        self.own = Project(database, "own", snapshots, package=False)
        self.ours = Project(database, "ours", snapshots)
        self.turns = Project(database, "turns", snapshots)

    def define(self, snapshots):
        for project in (self.own, self.ours, self.turns):
            project.define(snapshots)

    def step(self, what, package_has_turn=None):
        if package_has_turn is not None:
            self.turns.use_package(package_has_turn)
        self.steps += 1
        own, *others = (project.run() for project in (self.own, self.ours, self.turns))
        for name in self.snapshots:
            wanted = self.database.rows(f"own.{name}")
            for schema, results in zip(("ours", "turns"), others):
                found = self.database.rows(f"{schema}.{name}")
                assert found == wanted, (f"{schema}.{name} after {what}\n  has: {list(found - wanted)}\n"
                                         f"  lacks: {list(wanted - found)}")
                expect((name, what, results[name].adapter_response["rows_affected"]),
                       (name, what, own[name].adapter_response["rows_affected"]))

    def finish(self):
        for name in self.snapshots:
            expect(self.database.sql(f"SELECT count(*) FROM merge_history.runs WHERE target = 'ours.{name}'::regclass"),
                   [(self.steps,)])
            for schema in ("ours", "turns"):
                expect(self.database.sql(f"SELECT * FROM merge_history.verify('{schema}.{name}')"), [])
        expect(self.database.sql("SELECT * FROM merge_history.tables WHERE target::text LIKE 'own.%'"), [])


def with_each_delete(strategies):
    return {f"{name}_{deletes}": {**config, "hard_deletes": deletes}
            for name, config in strategies.items() for deletes in DELETES}


# Each is run on a new day, and `today` is that day's morning.
CHANGES = {
    "no change": "",
    "an update, an insert and a delete": """
        UPDATE source SET city = 'Turin', updated_at = {today} WHERE id = 1;
        INSERT INTO source VALUES (6, 'us', 'F@x', 'Reno', NULL, {today});
        DELETE FROM source WHERE id = 2""",
    "changes to and from NULL, and outside check_cols": """
        UPDATE source SET city = NULL, updated_at = {today} WHERE id = 1;
        UPDATE source SET city = 'Oslo', updated_at = {today} WHERE id = 3;
        UPDATE source SET note = 'new', mail = upper(mail), updated_at = {today} WHERE id = 4;
        DELETE FROM source WHERE id = 5""",
    "a key's return, a new time alone, and a new value alone": """
        INSERT INTO source VALUES (2, 'eu', 'B@x', 'Austin', NULL, {today});
        UPDATE source SET updated_at = {today} WHERE id = 3;
        UPDATE source SET note = 'quiet' WHERE id = 6""",
    "an added column": """
        ALTER TABLE source ADD "Size (m)" text;
        UPDATE source SET "Size (m)" = 1.5 WHERE id = 3;
        UPDATE source SET "Size (m)" = 2.5, updated_at = {today} WHERE id = 4;
        DELETE FROM source WHERE id = 6""",
    "widened columns": """
        ALTER TABLE source ALTER city TYPE varchar(30), ALTER region TYPE varchar(9);
        UPDATE source SET city = 'Llanfairpwllgwyngyll', updated_at = {today} WHERE id = 1;
        INSERT INTO source VALUES (7, 'oceania', 'G@x', 'Perth', 'x', {today}),
                                  (5, 'us', 'E@x', 'Waco', 'x', {today})""",
    "a dropped column": """
        ALTER TABLE source DROP note;
        UPDATE source SET city = 'Bern', updated_at = {today} WHERE id = 4""",
    "a delete after it": "DELETE FROM source WHERE id = 3",
    "the column's return": "ALTER TABLE source ADD note text; UPDATE source SET note = 'back' WHERE id = 1",
}


def compare_over_changes(database, snapshots, package_starts):
    database.sql("""
        CREATE TABLE source (id int, region varchar(2), mail text, city varchar(8), note text, updated_at timestamp);
        INSERT INTO source VALUES
            (1, 'eu', 'A@x', 'London', 'a', '2023-12-01'), (2, 'eu', 'B@x', 'Austin', NULL, '2023-12-02'),
            (3, 'eu', 'C@x', NULL, 'c', '2023-12-03'), (4, 'us', 'D@x', 'Boston', 'd', '2023-12-04'),
            (5, 'us', 'E@x', 'Waco', 'e', '2023-12-05')""")
    comparison = Comparison(database, snapshots)
    comparison.step("the first run", package_starts)
    for day, (what, change) in enumerate(CHANGES.items(), 2):
        database.set_clock(f"2024-01-{day:02} 12:00")
        database.sql(change.format(today=f"'2024-01-{day:02} 08:00'") or "SELECT")
        comparison.step(what, package_starts == (day % 2 == 1))
    comparison.finish()


def test_strategies_and_hard_deletes(database):
    compare_over_changes(database, with_each_delete({
        "check_all": CHECK,
        "check_some": {**CHECK, "check_cols": ["CITY", '"mail"']},
        "check_dated": {**CHECK, "check_cols": ["city"], "updated_at": "updated_at + interval '1 hour'"},
        "timestamp": TIMESTAMP,
    }), package_starts=False)


def test_options(database):
    tombstones = {"hard_deletes": "new_record"}
    compare_over_changes(database, {
        "legacy_deletes": {**CHECK, "invalidate_hard_deletes": True},
        "open_end": {**CHECK, "hard_deletes": "invalidate", "dbt_valid_to_current": "to_date('9999', 'YYYY')"},
        "open_tombstones": {**TIMESTAMP, **tombstones, "dbt_valid_to_current": "'9999-12-31'::timestamp"},
        "renamed_check": {**CHECK, **tombstones, "snapshot_meta_column_names": {**RENAMED, "dbt_is_deleted": "gone"}},
        "renamed_timestamp": {**TIMESTAMP, "snapshot_meta_column_names": RENAMED},
        "cast_time": {**TIMESTAMP, **tombstones, "updated_at": "updated_at::timestamptz"},
        "dates": {**TIMESTAMP, "hard_deletes": "invalidate",
                  "query": "select id, city, updated_at::date from public.source"},
        "milliseconds": {**TIMESTAMP, **tombstones,
                         "query": "select id, city, updated_at::timestamp(3) from public.source"},
        "time_in_key": {**TIMESTAMP, **tombstones, "unique_key": ["id", "updated_at", "ID"]},
        "odd_query": {**CHECK, "query": "with s as (select id, city, '$$ 100% \\'  as \"it's $1\" from public.source)\n"
                                        "select * from s order by city -- the end"},
    }, package_starts=True)


def test_keys(database):
    compare_over_changes(database, {
        f"{name}_{config['strategy']}": {**config, "unique_key": key}
        for name, key in {
            "composite": ["region", "id"],
            "joined": "region || '-' || id::text",
            "hashed": "md5(cast(coalesce(cast(id as text), '_null_') || '-' || concat(region, '') as text))",
            "computed": "lower(mail)",
            "partly_computed": ["id", "nullif(region, '')"],
        }.items()
        for config in ({**CHECK, "hard_deletes": "invalidate"}, TIMESTAMP)
    }, package_starts=False)
    expect(database.lines("""SELECT target, regexp_replace(key::text, '_[0-9a-f]{8}', '') FROM merge_history.tables
                             WHERE target::text LIKE 'ours.%check' ORDER BY target::text"""),
           ["ours.composite_check {region,id}", "ours.computed_check {merge_history}", "ours.hashed_check {id,region}",
            "ours.joined_check {region,id}", "ours.partly_computed_check {id,merge_history}"])


def test_changing_the_config(database):
    database.sql("""CREATE TABLE source AS
                    SELECT id, 'a' AS city, timestamp '2023-12-01' AS updated_at FROM generate_series(1, 9) id""")
    comparison = Comparison(database, {"changing": CHECK})
    for day, config in enumerate([
        {**CHECK, "query": "select id, city from public.source"},
        TIMESTAMP,
        {**TIMESTAMP, "hard_deletes": "invalidate"},
        {**CHECK, "check_cols": ["city"], "dbt_valid_to_current": "date '9999-12-31'"},
        {**CHECK, "unique_key": "-id", "dbt_valid_to_current": "date '9999-12-31'"},
    ], 1):
        database.set_clock(f"2024-01-0{day} 12:00")
        database.sql(f"""UPDATE source SET city = city || 'b', updated_at = '2024-01-0{day} 08:00' WHERE id <= 2;
                         UPDATE source SET city = 'late', updated_at = updated_at - interval '1 day' WHERE id = 1;
                         DELETE FROM source WHERE id = 10 - {day}""")
        comparison.define({"changing": config})
        comparison.step(config, day != 1)
    comparison.finish()


def test_sp500(database):
    folder = Path(os.environ.get("DATA_FOLDER", ROOT.parent / "shared/data"), "sp500")
    files = sorted(folder.glob("[0-9]*.csv"))
    if not files:
        raise SkipTest(f"needs {folder}")
    with files[0].open() as first:
        columns = [f'"{name}"' for name in next(csv.reader(first))]
    database.sql(f"""CREATE TABLE file ({', '.join(f'{name} text' for name in columns)});
                     CREATE TABLE source (LIKE file, updated_at timestamp)""")
    key = {"unique_key": '"Symbol"'}
    comparison = Comparison(database, with_each_delete({"check": {**CHECK, **key, "query": "select * from public.file"},
                                                        "timestamp": {**TIMESTAMP, **key}}))
    for number, file in enumerate(files):
        database.set_clock(f"{file.stem} 12:00")
        database.sql("TRUNCATE file")
        with file.open() as rows:
            database.cursor.copy_expert("COPY file FROM STDIN (FORMAT csv, HEADER)", rows)
        kept = f"SELECT {', '.join(columns)} FROM source"
        database.sql(f"""DELETE FROM source WHERE "Symbol" IN (SELECT "Symbol" FROM ({kept} EXCEPT TABLE file) gone);
                         INSERT INTO source SELECT *, '{file.stem}' FROM (TABLE file EXCEPT {kept}) changed""")
        comparison.step(file.stem, number // 5 % 2 == 1 if number % 5 == 0 else None)
    comparison.finish()


def test_recipes_give_the_table_back(database):
    page = (ROOT / "docs/existing-tables.md").read_text()
    database.sql("\n".join(re.findall(r"```sql\n(.*?)```", page, re.S)))
    project = Project(database, "public", {
        "dbt_check": {**CHECK, "hard_deletes": "invalidate", "query": "select * from public.cities",
                      "dbt_valid_to_current": "date '9999-12-31'"},
        "dbt_timestamp": {**TIMESTAMP, "hard_deletes": "invalidate"},
        "dbt_tombstones": {**TIMESTAMP, "hard_deletes": "new_record"},
    }, package=False)
    database.set_clock("2024-03-01")
    expect({it.message for it in project.run().values()}, {"INSERT 0 0"})
    # Before the recipes' run, which would hide the change from dbt had the run's time dated the version.
    database.sql("UPDATE source SET city = 'Oslo', updated_at = '2024-01-25' WHERE id = 1")
    for name in project.run():
        expect(database.lines(f"SELECT city FROM {name} t WHERE id = 1 AND merge_history.as_of(t, now())"), ["Oslo"])
        expect(database.sql(f"SELECT * FROM merge_history.verify('{name}')"), [])
