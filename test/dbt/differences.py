"""The differences that docs/dbt.md lists: what dbt's own snapshot does, and what the package does."""

from features import EXPIRING, SOURCE
from project import Project, expect
from same_rows import CHECK, TIMESTAMP


class Both:
    def __init__(self, database, config, source=SOURCE):
        database.sql(source)
        self.database, self.day = database, 1
        self.own = Project(database, "own", {"t": config}, package=False)
        self.ours = Project(database, "ours", {"t": config})
        self.own.run()
        self.ours.run()

    def change(self, statements, refusal=None):
        self.day += 1
        self.database.set_clock(f"2024-01-{self.day:02} 12:00")
        self.database.sql(statements)
        self.own.run()
        return self.ours.expect_error("t", refusal) if refusal else self.ours.run()["t"].message

    def expect(self, query, own, ours):
        expect([self.database.lines(query.format(t=table)) for table in ("own.t", "ours.t")], [own, ours])

    def expect_periods(self, key, own, ours):
        self.expect(f"""SELECT to_char(dbt_valid_from, 'MM-DD'), to_char(dbt_valid_to, 'MM-DD') FROM {{t}}
                        WHERE id = {key} ORDER BY 1, 2""", own, ours)


def test_duplicate_keys(database):
    both = Both(database, CHECK)
    both.change("INSERT INTO source VALUES (21, 'a'), (21, 'b')", refusal="more than one row for a key")
    both.expect("SELECT count(*) FROM {t} WHERE id = 21", own=["2"], ours=["0"])
    both.own.use_package(True)
    both.own.expect_error("t", "two current rows")


def test_empty_source(database):
    both = Both(database, EXPIRING)
    both.change("TRUNCATE source", refusal="run would expire")
    both.expect("SELECT count(dbt_valid_to) FROM {t}", own=["20"], ours=["0"])


def test_null_key(database):
    both = Both(database, CHECK, f"{SOURCE}; INSERT INTO source VALUES (NULL, 'a')")
    both.change("SELECT")
    both.expect("SELECT count(*) FROM {t} WHERE id IS NULL", own=["2"], ours=["1"])


def test_joined_keys_that_coincide(database):
    both = Both(database, {**CHECK, "unique_key": "a || b"}, "CREATE TABLE source AS SELECT '1' AS a, '23' AS b")
    both.change("UPDATE source SET a = '12', b = '3'")
    both.expect("SELECT a FROM {t} WHERE dbt_valid_to IS NULL ORDER BY a", own=["12"], ours=["1", "12"])


def return_with_old_time(database, hard_deletes):
    both = Both(database, {**TIMESTAMP, "hard_deletes": hard_deletes})
    both.change("DELETE FROM source WHERE id <= 2")
    expect(both.change("INSERT INTO source VALUES (1, 'a', '2023-12-01'), (2, 'a', '2023-11-01')"),
           "1 inserted, 0 updated, 0 expired, 1 stale")
    return both


def test_return_with_an_old_time(database):
    both = return_with_old_time(database, "invalidate")
    both.expect_periods(1, own=["12-01 01-02", "12-01 None"], ours=["01-02 None", "12-01 01-02"])
    both.expect_periods(2, own=["11-01 None", "12-01 01-02"], ours=["12-01 01-02"])


def test_return_after_a_tombstone(database):
    both = return_with_old_time(database, "new_record")
    both.expect_periods(1, own=["01-02 12-01", "12-01 01-02", "12-01 None"],
                        ours=["01-02 01-02", "01-02 None", "12-01 01-02"])


def test_return_after_a_tombstone_of_dbt(database):
    both = Both(database, {**TIMESTAMP, "hard_deletes": "new_record"})
    both.change("DELETE FROM source WHERE id = 1")
    both.own.use_package(True)
    both.change("INSERT INTO source VALUES (1, 'a', '2023-12-01')")
    expect(database.rows("own.t"), database.rows("ours.t"))


def test_times_that_run_backwards(database):
    both = Both(database, {**EXPIRING, "updated_at": "updated_at"})
    both.change("""UPDATE source SET city = 'b', updated_at = '2023-11-01' WHERE id = 1;
                   UPDATE source SET updated_at = '2024-02-01' WHERE id = 2""")
    both.change("DELETE FROM source WHERE id = 2")
    both.expect_periods(1, own=["11-01 None", "12-01 11-01"], ours=["12-01 12-01", "12-01 None"])
    both.expect_periods(2, own=["02-01 01-03", "12-01 02-01"], ours=["02-01 02-01", "12-01 02-01"])


def test_null_updated_at(database):
    both = Both(database, TIMESTAMP, f"{SOURCE}; INSERT INTO source VALUES (21, 'a', NULL)")
    both.change("UPDATE source SET city = 'b', updated_at = NULL WHERE id = 1")
    both.change("UPDATE source SET city = 'b', updated_at = '2024-01-03' WHERE id = 21")
    both.expect_periods(1, own=["12-01 None"], ours=["12-01 None"])
    both.expect_periods(21, own=["None None"], ours=["01-01 01-03", "01-03 None"])


def test_taking_over_the_faulty_periods_of_dbt(database):
    both = return_with_old_time(database, "new_record")
    both.change("INSERT INTO source VALUES (21, 'a', NULL)")
    both.own.use_package(True)
    expect(both.own.run()["t"].message, "0 inserted, 0 updated, 0 expired")
    both.change("UPDATE source SET city = 'b', updated_at = '2024-01-05' WHERE id IN (1, 2, 21)")
    both.expect("SELECT id FROM {t} t WHERE city = 'b' AND merge_history.as_of(t, '2024-01-05') ORDER BY id",
                own=["1", "2", "21"], ours=["1", "2", "21"])


def test_comparison_by_stored_content(database):
    both = Both(database, CHECK, """
        CREATE EXTENSION citext;
        CREATE TABLE source AS SELECT id, 1.5::numeric(3, 1) AS size, 'a'::citext AS name
                               FROM generate_series(1, 2) id""")
    both.change("""ALTER TABLE source ALTER size TYPE numeric;
                   UPDATE source SET size = 1.51 WHERE id = 1; UPDATE source SET name = 'A' WHERE id = 2""")
    both.change("SELECT")
    both.expect("SELECT count(*) FROM {t} GROUP BY id ORDER BY id", own=["3", "1"], ours=["1", "2"])


def test_types_that_dbt_cannot_take(database):
    both = Both(database, CHECK, """CREATE TABLE source AS SELECT 1 AS id, '{"a": 1}'::json AS extra""")
    both.own.expect_error("t", "operator does not exist")
    database.sql("""ALTER TABLE source ADD tags text[] DEFAULT '{x}'; UPDATE source SET extra = '{"a": 2}'""")
    both.ours.run()
    expect(database.lines("SELECT extra->'a', tags FROM ours.t WHERE dbt_valid_to IS NULL"), ["2 ['x']"])


def test_added_number_beside_tombstones(database):
    both = Both(database, {**CHECK, "hard_deletes": "new_record"})
    database.sql("ALTER TABLE source ADD size numeric(5, 2) DEFAULT 1.5")
    both.own.expect_error("t", "cannot be matched")
    both.ours.run()
    expect(database.lines("SELECT size, count(*) FROM ours.t GROUP BY 1 ORDER BY 1"), ["1.50 20", "None 20"])


def test_open_end_of_another_type(database):
    both = Both(database, {**EXPIRING, "dbt_valid_to_current": "'9999-12-31'::timestamptz"})
    both.change("UPDATE source SET city = 'b' WHERE id = 1")
    both.expect("SELECT DISTINCT pg_typeof(dbt_valid_from) FROM {t}",
                own=["timestamp without time zone"], ours=["timestamp with time zone"])
    both.expect_periods(1, own=["01-01 01-02", "01-02 12-31"], ours=["01-01 01-02", "01-02 12-31"])


def test_period_widened_under_views(database):
    both = Both(database, TIMESTAMP, f"{SOURCE}; ALTER TABLE source ALTER updated_at TYPE timestamp(0)")
    database.sql("""CREATE VIEW "All" WITH (security_barrier) AS SELECT *, city COLLATE "C" AS "sort key" FROM own.t;
                    CREATE VIEW starts AS SELECT id, max(dbt_valid_from) FROM "All" GROUP BY id;
                    GRANT SELECT ON "All" TO viewer""")
    both.own.use_package(True)
    both.change("UPDATE source SET updated_at = '2023-12-02' WHERE id = 1")
    expect(database.rows('"All"').total(), 21)
    expect(database.lines("SELECT max FROM starts WHERE id = 1"), ["2023-12-02 00:00:00"])
    expect(database.lines("SELECT reloptions, has_table_privilege('viewer', oid, 'select') FROM pg_class"
                          " WHERE relname = 'All'"), ["['security_barrier=true'] True"])


def test_open_end_taken_out_of_the_config(database):
    both = Both(database, {**CHECK, "dbt_valid_to_current": "date '9999-12-31'"})
    both.own.define({"t": CHECK})
    both.ours.define({"t": CHECK})
    both.change("SELECT", refusal="open_end")
    both.expect("SELECT count(*) FROM {t}", own=["40"], ours=["20"])
