#!/usr/bin/env bash
# Targets that Citus distributes over a coordinator and two workers. Its other kinds of table are refused.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

state() {
    sql -c 'SELECT count(*), sum(v) FROM account' -c "SELECT count(*) FROM merge_history.runs WHERE target = 'account'::regclass"
}

# expect_failure WHAT PATTERN COMMAND...
expect_failure() {
    local message
    ! message=$("${@:3}" 2>&1) || die "$1: it succeeded"
    [[ $message == *$2* ]] || die "$1: $message"
}

# A run that has written the first worker's shards, and waits for a row of the second worker that another session holds.
stall_run() {
    local shard
    shard=$(sql -c "SELECT shard_name FROM citus_shards WHERE table_name = 'account'::regclass AND nodename LIKE '%worker2' LIMIT 1")
    PGAPPNAME=holder sql -h "$SERVER_HOME/worker2" -c "BEGIN; SELECT FROM $shard FOR UPDATE; SELECT pg_sleep(100)" >/dev/null 2>&1 &
    PGHOST=$SERVER_HOME/worker2 await "the holder" "SELECT count(*) = 1 FROM pg_stat_activity WHERE application_name = 'holder' AND wait_event = 'PgSleep'"
    PGAPPNAME=stalled sql -c "CALL merge_history.load('account', 'SELECT id, v + $1 AS v FROM balances')" >/dev/null 2>&1 &
    stalled=$!
    PGHOST=$SERVER_HOME/worker2 await "the run to wait" "SELECT count(*) > 0 FROM pg_locks WHERE NOT granted"
}

release_row() {
    sql -h "$SERVER_HOME/worker2" -c "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'holder'" >/dev/null
}

one_transaction() {
    local before second
    sql >/dev/null <<'SQL'
CREATE ROLE keeper LOGIN;
CREATE ROLE loader LOGIN;
CREATE ROLE stranger LOGIN;
GRANT CREATE ON SCHEMA public TO keeper;
SET ROLE keeper;
CREATE TABLE account (id int, v int CHECK (v < 1000));
CREATE TABLE balances (id int, v int);
SELECT create_distributed_table('account', 'id'), create_distributed_table('balances', 'id');
INSERT INTO balances SELECT g, 1 FROM generate_series(1, 100) g;
SELECT merge_history.register('account', key => '{id}');
GRANT SELECT, INSERT, UPDATE ON account, balances TO loader;
SQL
    sql -U loader -c "CALL merge_history.load('account', 'balances')" -c "CALL merge_history.load('account', rows => '[{\"id\": 1, \"v\": 2}]')" >/dev/null
    before=$(state)
    expect "the runs of an ordinary role" $'101|102\n2' "$before"
    expect_failure "a stranger's run" "permission denied" sql -U stranger -c "CALL merge_history.load('account', 'balances')"
    expect_failure "a loader's erase" "must be owner" sql -U loader -c "SELECT merge_history.erase('account', '{\"id\": 1}')"

    expect_failure "a bad row" "check constraint" sql -c "CALL merge_history.load('account', 'SELECT id, v + 1 + (id / 100) * 1000 AS v FROM balances')"
    sql -c BEGIN -c "CALL merge_history.load('account', 'SELECT id, 7 AS v FROM balances')" -c ROLLBACK >/dev/null
    expect "all after a bad row and a rollback" "$before" "$(state)"

    stall_run 10
    sql -c "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'stalled'" >/dev/null
    ! wait "$stalled" || die "the cancelled run succeeded"
    release_row
    expect "all after a cancel" "$before" "$(state)"

    stall_run 10
    pg_ctl restart --silent --mode=immediate --pgdata="$SERVER_HOME/worker2"
    ! wait "$stalled" || die "the run survived its worker"
    expect "all after a worker's crash" "$before" "$(state)"

    stall_run 10
    sql -c "CALL merge_history.load('account', 'SELECT id, v + 20 AS v FROM balances')" >/dev/null &
    second=$!
    await "the second run to queue" "SELECT count(*) > 0 FROM pg_locks WHERE locktype = 'object' AND NOT granted"
    release_row
    wait "$stalled" && wait "$second"
    expect "two runs in turn" $'301|3302\n4\n0' "$(state && sql -c "SELECT count(*) FROM merge_history.verify('account')")"
}

other_tables() {
    sql >/dev/null <<'SQL'
SET client_min_messages = warning;
CREATE TABLE reference (id int, at timestamptz, v int);
CREATE TABLE ordinary (id int, v int);
SELECT merge_history.register('reference', key => '{id, at}'), merge_history.register('ordinary', key => '{id}');
SELECT create_reference_table('reference');
SQL
    expect_calls_refused Citus reference
    sql -c "SELECT FROM merge_history.unregister('reference')" -c "SET min_parallel_table_scan_size = 0; SET parallel_setup_cost = 0" \
        -c "CALL merge_history.load('ordinary', 'balances')" >/dev/null
    expect "a distributed table as the source" "100|100" "$(sql -c 'SELECT count(*), sum(v) FROM ordinary')"
}

# The models of the property tests, on distributed tables.
properties() {
    local build=$SERVER_HOME/libpq run
    cmake -S "$ROOT/test/libpq" -B "$build" >/dev/null
    cmake --build "$build" --parallel "$(nproc)" --target run_property event_property restate_property >/dev/null
    for run in run_property/{history,plain} event_property/few_keys restate_property/few_keys; do
        (cd "$build" && "./${run%/*}" --distributed "${run#*/}")
    done
}

on_cluster() {
    sql -o /dev/null -v new_node="$SERVER_HOME/worker3" -f "$ROOT/test/citus/twins.sql" -f "$ROOT/test/citus/runs.sql" -f "$ROOT/test/citus/moves.sql"
    echo "as expected: distributed tables equal their twins"
    one_transaction
    other_tables
    awk '/^```/ { kind = $1; next } kind == "```sql"' "$ROOT/docs/citus.md" | sql -o /dev/null
    expect "the manual's example" 2 "$(sql -c 'SELECT count(*) FROM customer WHERE is_current')"
    properties
}

main() {
    need_extension citus
    with_server --pg-config "$pg_config" "$ROOT/scripts/with-citus.sh" on_cluster
}

"${1:-main}"
