"""What surrounds the rows: hooks, grants, counts, options and errors."""

from project import Project, expect
from same_rows import CHECK, TIMESTAMP

SOURCE = """CREATE TABLE source AS
            SELECT id, 'a'::varchar(3) AS city, timestamp '2023-12-01' AS updated_at FROM generate_series(1, 20) id"""
EXPIRING = {**CHECK, "hard_deletes": "invalidate"}


def test_hooks_grants_docs_and_indexes(database):
    def hook(name, transaction):
        return {"sql": f"insert into public.hooks (name) values ('{name}'){'' if transaction else '; commit'}",
                "transaction": transaction}

    database.sql(f"{SOURCE}; CREATE TABLE hooks (place serial, name text, xid xid8 DEFAULT pg_current_xact_id())")
    config = {
        **CHECK, "grants": {"select": ["viewer"]}, "persist_docs": {"relation": True}, "unlogged": True,
        "indexes": [{"columns": ["dbt_scd_id"], "unique": True}],
        "sql_header": "set local application_name = 'header';",
        "query": "select *, current_setting('application_name') as seen from public.source",
        "pre_hook": [hook("before", False), hook("pre", True)], "post_hook": [hook("post", True), hook("after", False)],
    }
    project = Project(database, "ours", {"customer": config})
    project.write("snapshots/docs.yml", "snapshots: [{name: customer, description: Who buys}]")
    project.run()
    expect(database.lines("SELECT string_agg(name, ' ' ORDER BY place) FROM hooks GROUP BY xid ORDER BY xid"),
           ["before", "pre post", "after"])
    facts = """SELECT has_table_privilege('viewer', oid, 'select'), obj_description(oid), relpersistence,
                      (SELECT count(*) FROM pg_indexes WHERE indexdef LIKE '%UNIQUE%(dbt_scd_id)'),
                      (SELECT string_agg(DISTINCT seen, ' ') FROM ours.customer)
               FROM pg_class WHERE oid = 'ours.customer'::regclass"""
    expect(database.lines(facts), ["True Who buys u 1 header"])

    project.define({"customer": {**config, "grants": {"select": []}}})
    database.sql("UPDATE source SET city = 'b'")
    project.run()
    expect(database.lines(facts), ["False Who buys u 1 header"])

    project.define({"customer": {**config, "post_hook": "select 1 / 0"}})
    database.sql("UPDATE source SET city = 'c'")
    project.expect_error("customer", "division by zero")
    expect(database.lines("SELECT city, count(*) FROM ours.customer GROUP BY 1 ORDER BY 1"), ["a 20", "b 20"])


def test_counts_and_real_time(database):
    database.sql(f"{SOURCE}; ALTER DATABASE warehouse SET timezone = 'Asia/Tokyo'")
    project = Project(database, "ours", {"customer": {**CHECK, "hard_deletes": "new_record"}}, clock=False)
    project.run()
    registered = "SELECT xmin::text FROM merge_history.registration"
    before = database.sql(registered)
    database.sql("UPDATE source SET id = 21 WHERE id = 1; UPDATE source SET city = 'b' WHERE id IN (2, 3)")
    expect(project.run()["customer"].message, "1 inserted, 2 updated, 1 expired")
    expect(database.sql(registered), before)

    database.sql("ALTER DATABASE warehouse SET timezone = 'America/Lima'; UPDATE source SET city = 'c' WHERE id = 2")
    project.run()
    expect(database.lines("""SELECT run_id, count(*), label ~ '^dbt [0-9a-f-]{36}$' FROM merge_history.runs
                             JOIN ours.customer ON dbt_valid_from = effective_at AT TIME ZONE 'Asia/Tokyo'
                             WHERE dbt_updated_at = dbt_valid_from GROUP BY run_id, label ORDER BY run_id"""),
           ["1 20 True", "2 4 True", "3 1 True"])
    expect(database.lines("SELECT count(*) FROM ours.customer c WHERE merge_history.as_of(c, now())"), ["20"])


def test_guard(database):
    database.sql(SOURCE)
    project = Project(database, "ours", {"usual": EXPIRING, "strict": {**EXPIRING, "meta": {"max_missing": 0}},
                                         "lax": {**EXPIRING, "max_missing": 1}, "keeping": {**CHECK, "max_missing": 0}})
    project.run()
    database.sql("DELETE FROM source WHERE id = 1")
    project.expect_error("strict", "run would expire")
    project.run("--exclude", "strict")
    for kept in (5, 0):
        database.sql(f"DELETE FROM source WHERE id > {kept}")
        project.expect_error("usual", "run would expire")
        project.run("--select", "lax", "keeping")
    expect([database.lines(f"SELECT count(*) FROM ours.{name} WHERE dbt_valid_to IS NULL")
            for name in ("strict", "usual", "lax", "keeping")], [["20"], ["19"], ["0"], ["20"]])


def test_empty_flag_expires_nothing(database):
    database.sql(SOURCE)
    query = "select * from {{ source('public', 'source') }}"
    project = Project(database, "ours", {"customer": {**EXPIRING, "max_missing": 1, "query": query}})
    project.write("models/sources.yml", "sources: [{name: public, tables: [{name: source}]}]")
    project.run()
    project.manifest = None
    expect(project.run("--empty")["customer"].message, "0 inserted, 0 updated, 0 expired")


def test_dry_run(database):
    database.sql(SOURCE)
    dry = {**EXPIRING, "meta": {"dry_run": "True"}, "pre_hook": "update public.source set city = 'b' where id = 2"}
    project = Project(database, "ours", {"customer": dry})
    expect(project.run()["customer"].message, "dry run: 20 inserted, 0 updated, 0 expired")
    expect(database.sql("SELECT to_regclass('ours.customer')"), [(None,)])

    project.define({"customer": {**EXPIRING, "dry_run": "false"}})
    project.run()
    before = database.rows("ours.customer")
    project.define({"customer": dry})
    database.sql("DELETE FROM source WHERE id = 1")
    expect(project.run()["customer"].message, "dry run: 0 inserted, 1 updated, 1 expired")
    database.sql("ALTER TABLE source ADD size int")
    expect(project.run()["customer"].message, "dry run: 0 inserted, 19 updated, 1 expired")
    expect(database.rows("ours.customer"), before)
    expect(database.lines("SELECT count(*), (SELECT max(city) FROM source) FROM merge_history.runs"), ["1 a"])

    project.define({"customer": {**EXPIRING, "dry_run": "yes please"}})
    project.expect_error("customer", "dry_run must be true or false")


def test_snapshots_left_to_dbt(database):
    database.sql(SOURCE)
    counted = {**TIMESTAMP, "query": "select id, 7 as updated_at from public.source"}
    project = Project(database, "ours", {"opted_out": {**counted, "meta": {"merge_history": False}},
                                         "custom": {**TIMESTAMP, "strategy": "mine"}, "counted": counted})
    project.write("macros/mine.sql", """{% macro snapshot_mine_strategy(node, stored, source, given, exists) %}
        {{ return(snapshot_timestamp_strategy(node, stored, source, given, exists)) }}{% endmacro %}""")
    expect({it.message for it in project.run("--exclude", "counted").values()}, {"SELECT 20"})
    project.expect_error("counted", "needs dates or timestamps")
    expect(database.sql("SELECT * FROM merge_history.tables"), [])


def test_names_without_quotes(database):
    database.sql(SOURCE)
    project = Project(database, "ours", {"Customer": CHECK})
    project.write("dbt_project.yml", "{name: ours, profile: ours, quoting: {identifier: false}}")
    project.run()
    database.sql("ALTER TABLE source ADD size int")
    project.run()
    expect(database.lines("SELECT count(*) FROM ours.customer"), ["40"])


def test_tables_that_do_not_fit(database):
    database.sql(f"""{SOURCE}; CREATE SCHEMA ours; CREATE TABLE ours.plain (id int); CREATE VIEW ours.shown AS SELECT 1;
                     CREATE TABLE ours.flagless (dbt_scd_id text, dbt_valid_from date, dbt_valid_to date)""")
    project = Project(database, "ours", {"plain": CHECK, "shown": CHECK,
                                         "flagless": {**CHECK, "hard_deletes": "new_record"},
                                         "computed": {**CHECK, "check_cols": ["lower(city)"]}})
    project.expect_error("plain", "dbt_scd_id")
    project.expect_error("shown", "currently exists as a view")
    project.expect_error("flagless", "dbt_is_deleted")
    project.expect_error("computed", "check_cols must name columns")


def test_tables_changed_by_hand(database):
    database.sql(SOURCE)
    project = Project(database, "ours", {"customer": {**TIMESTAMP, "hard_deletes": "invalidate"}}, package=False)
    project.run()
    database.sql("""ALTER TABLE ours.customer DROP dbt_updated_at, ADD sk int GENERATED ALWAYS AS IDENTITY,
                        ADD loaded int DEFAULT 1, ADD twice int GENERATED ALWAYS AS (id * 2) STORED,
                        ADD dbt_is_deleted text;
                    ALTER TABLE ours.customer ALTER loaded SET DEFAULT 2;
                    UPDATE source SET updated_at = '2023-12-02' WHERE id = 3""")
    project.use_package(True)
    expect(project.run()["customer"].message, "0 inserted, 1 updated, 0 expired")
    expect(database.lines("SELECT sk, loaded, twice FROM ours.customer WHERE id = 3 ORDER BY sk"), ["3 1 6", "21 2 6"])

    project.define({"customer": {**TIMESTAMP, "hard_deletes": "new_record"}})
    database.sql("DELETE FROM source WHERE id = 4")
    expect(project.run()["customer"].message, "0 inserted, 0 updated, 1 expired")
    expect(database.lines("SELECT dbt_is_deleted FROM ours.customer WHERE id = 4 ORDER BY sk"), ["None", "True"])


def test_undo(database):
    database.sql(SOURCE)
    config = {**EXPIRING, "meta": {"undo": True}}
    project = Project(database, "ours", {"customer": EXPIRING})
    project.run()
    project.define({"customer": config})
    project.run()
    before = database.rows("ours.customer")
    database.sql("UPDATE source SET city = 'b' WHERE id < 5; DELETE FROM source WHERE id = 5")
    project.define({"customer": {**EXPIRING, "check_cols": ["city"]}})
    project.run()
    expect(database.lines("SELECT action, count(*) FROM merge_history.changes('ours.customer', 3)"
                          " GROUP BY 1 ORDER BY 1"),
           ["expired 1", "updated 4"])
    database.sql("SELECT merge_history.undo('ours.customer', 3)")
    expect(database.rows("ours.customer"), before)
    expect(project.run()["customer"].message, "0 inserted, 4 updated, 1 expired")


def test_widening_under_a_view(database):
    database.sql(SOURCE)
    project = Project(database, "ours", {"customer": {**CHECK, "indexes": [{"columns": ["city"]}]}})
    project.write("models/cities.sql", "select city from {{ ref('customer') }} where dbt_valid_to is null")
    project.run(command="build")
    database.sql("ALTER TABLE source ALTER city TYPE text; UPDATE source SET city = repeat('x', 300) WHERE id = 1")
    project.run(command="build")
    expect(database.lines("SELECT max(length(city)) FROM ours.cities"), ["300"])
    expect(database.lines("SELECT count(*) FROM pg_indexes WHERE indexdef LIKE '%(city)'"), ["1"])
