#!/usr/bin/env bash
# A Citus table is refused as a target, also when it became one after register. It works as a source.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

# Citus connects to its own server, so it is loaded only once it can be told where that listens.
start_citus() {
    as-server tee -a "$PGDATA/postgresql.conf" >/dev/null <<SETTINGS
shared_preload_libraries = citus
citus.local_hostname = '$PGHOST'
citus.node_conninfo = 'sslmode=disable'
citus.enable_statistics_collection = off
citus.shard_count = 4
SETTINGS
    pg_ctl restart --silent
    sql -c 'CREATE EXTENSION citus' -c "SELECT citus_set_coordinator_host('$PGHOST', $PGPORT)" \
        -c "SELECT citus_set_node_property('$PGHOST', $PGPORT, 'shouldhaveshards', true)" >/dev/null
}

citus_tables() {
    local table
    start_citus
    sql >/dev/null <<'SQL'
SET client_min_messages = warning;
CREATE EXTENSION merge_history;
CREATE TABLE early (id int, at timestamptz, v int, PRIMARY KEY (id, at));
INSERT INTO early SELECT n, '2024-01-01', 0 FROM generate_series(1, 1000) n;
CREATE TABLE distributed (LIKE early);
CREATE TABLE reference (LIKE early);
CREATE TABLE ordinary (LIKE early);
SELECT merge_history.register(t, key => '{id, at}') FROM unnest('{distributed, reference, ordinary}'::regclass[]) t;
CALL merge_history.load('distributed', 'early');
CALL merge_history.load('reference', 'early');
SELECT create_distributed_table(t, 'id') FROM unnest('{early, distributed}'::regclass[]) t;
SELECT create_reference_table('reference');
-- From here on, the local table that Citus leaves behind is stale.
UPDATE early SET v = 1;
SQL
    expect_refusal Citus "SELECT merge_history.register('early', history => false)"
    for table in distributed reference; do
        expect_calls_refused Citus "$table"
        sql -c "SELECT FROM merge_history.unregister('$table')"
    done
    expect "registrations after unregister" ordinary "$(sql -c 'SELECT target FROM merge_history.tables')"

    sql -c "SET min_parallel_table_scan_size = 0; SET parallel_setup_cost = 0" -c "CALL merge_history.load('ordinary', 'early')" >/dev/null
    expect "a distributed table as the source" "1000|1000" "$(sql -c 'SELECT count(*), sum(v) FROM ordinary')"
    sql -c 'DROP TABLE ordinary'
    do_runs first
    expect_history_goes_on "beside Citus"
}

main() {
    need_extension citus
    with_server --pg-config "$pg_config" citus_tables
}

"${1:-main}"
