#!/usr/bin/env bash
# A TimescaleDB hypertable is refused as a target, also when it became one after register. It works as a source.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

hypertables() {
    sql >/dev/null <<'SQL'
SET client_min_messages = warning;
CREATE EXTENSION timescaledb;
CREATE EXTENSION merge_history;
CREATE TABLE early (id int, at timestamptz NOT NULL, v int, PRIMARY KEY (id, at));
CREATE TABLE late (LIKE early);
CREATE TABLE ordinary (LIKE early);
SELECT merge_history.register(t, key => '{id, at}') FROM unnest('{late, ordinary}'::regclass[]) t;
CALL merge_history.load('late', 'early');
SELECT create_hypertable(t, 'at') FROM unnest('{early, late}'::regclass[]) t;
SQL
    expect_refusal hypertable "SELECT merge_history.register('early', history => false)"
    expect_calls_refused hypertable late
    sql -c "INSERT INTO early SELECT n, timestamptz '2024-01-01' + n * interval '1 hour', 0 FROM generate_series(1, 1000) n" \
        -c "INSERT INTO late (id, at, v, is_current) SELECT *, true FROM early"
    expect_refusal hypertable "SELECT merge_history.register('early', history => false)"
    expect_refusal hypertable "SELECT merge_history.register((SELECT show_chunks('early') LIMIT 1), history => false)"
    expect_calls_refused hypertable late
    expect "registrations after unregister" ordinary \
        "$(sql -c "SELECT FROM merge_history.unregister('late')" -c 'SELECT target FROM merge_history.tables')"

    sql -c "SET min_parallel_table_scan_size = 0; SET parallel_setup_cost = 0" -c "CALL merge_history.load('ordinary', 'early')" >/dev/null
    expect "a hypertable as the source" "$(sql -c 'TABLE early ORDER BY id')" "$(sql -c 'SELECT id, at, v FROM ordinary ORDER BY id')"
    sql -c 'DROP TABLE ordinary'
    do_runs first
    expect_history_goes_on "beside TimescaleDB"
}

main() {
    need_extension timescaledb
    with_server --pg-config "$pg_config" -c shared_preload_libraries=timescaledb -c timescaledb.telemetry_level=off hypertables
}

"${1:-main}"
