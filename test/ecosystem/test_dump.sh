#!/usr/bin/env bash
# pg_dump and restore, in each format, whole and in part.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

expect_whole_copy() {
    local log='SELECT * FROM merge_history.runs ORDER BY target::text, run_id'
    expect "the whole log, $PGDATABASE" "$(sql -d postgres -c "$log")" "$(sql -c "$log")"
    expect_history_goes_on "$PGDATABASE"
    expect "the registrations after DROP SCHEMA, $PGDATABASE" "0" \
        "$(sql -c 'SET client_min_messages = warning; DROP SCHEMA shop CASCADE; SELECT count(*) FROM merge_history.tables')"
}

restore_whole() {
    switch_to plain
    pg_dump postgres | sql >/dev/null
    expect_whole_copy

    switch_to custom
    pg_dump --format=custom postgres | pg_restore --single-transaction --dbname=custom
    expect_whole_copy

    switch_to parallel
    pg_dump --format=directory --jobs=3 --file=parallel postgres
    pg_restore --exit-on-error --jobs=3 --dbname=parallel parallel
    expect_whole_copy

    switch_to dumped_by_owner
    pg_dump --username=keeper postgres | sql >/dev/null
    expect_whole_copy

    switch_to no_comments
    pg_dump --no-comments --no-privileges --column-inserts postgres | sql >/dev/null
    expect_whole_copy

    switch_to data_after_schema
    pg_dump --schema-only postgres | sql >/dev/null
    pg_dump --data-only postgres | sql >/dev/null
    expect_whole_copy

    switch_to over_a_copy
    pg_dump postgres | sql >/dev/null
    pg_dump --clean postgres | sql >/dev/null
    expect_whole_copy

    switch_to copy_of_copy
    createdb first_copy
    pg_dump postgres | sql -d first_copy >/dev/null
    pg_dump first_copy | sql >/dev/null
    expect_whole_copy
}

restore_without_a_table() {
    local view
    switch_to without_a_table
    pg_dump --exclude-table=shop.customer postgres | sql >/dev/null
    for view in tables runs; do
        expect "the other tables in merge_history.$view" \
            "$(sql -d postgres -c "SELECT v::text FROM merge_history.$view v WHERE target::text <> 'shop.customer' ORDER BY 1")" \
            "$(sql -c "SELECT v::text FROM merge_history.$view v ORDER BY 1")"
    done
    expect "a run on another table" "3|updated" \
        "$(sql -c "SELECT run_id, action FROM merge_history.merge('shop.stock', 'SELECT 1 AS id, 99 AS quantity')")"
    expect "the first run on a new table of the same name" "1|inserted" "$(sql -c "
        CREATE TABLE shop.customer (id int);
        DO \$\$ BEGIN PERFORM merge_history.register('shop.customer', key => '{id}'); END \$\$" \
        -c "SELECT run_id, action FROM merge_history.merge('shop.customer', 'SELECT 1 AS id')")"
}

# Without what a companion held, runs would go wrong unnoticed.
restore_without_a_companion() {
    local companion table
    for companion in address_replaced member_deletes ticket_events; do
        switch_to "without_$companion"
        table=shop.${companion%_*}
        pg_dump --exclude-table="shop.$companion" postgres | sql >/dev/null
        expect "a run without $companion" 55000 "$(sqlstate_of "CALL merge_history.load('$table', rows => '[]')")"
        ! sql -f "$HERE/sql/register_again.sql" &>/dev/null || die "register accepted the loss of $companion"
        pg_dump --table="shop.$companion" postgres | sql >/dev/null
        sql -f "$HERE/sql/register_again.sql" >/dev/null
        expect_history_goes_on "once $companion is back"
    done
}

restore_tables_alone() {
    switch_to tables_alone
    sql -c 'CREATE EXTENSION merge_history; CREATE SCHEMA shop AUTHORIZATION keeper'
    pg_dump --no-comments --table='shop.*' postgres | sql >/dev/null
    expect "registrations that came with the tables" 0 "$(sql -c 'SELECT count(*) FROM merge_history.tables')"
    sql -f "$HERE/sql/register_again.sql" >/dev/null
    do_runs later
    expect_rows later "on tables restored alone"
}

new_cluster() {
    pg_dumpall --host="$ORIGIN" | grep -vx "CREATE ROLE $PGUSER;" | sql >/dev/null
    expect_history_goes_on "in a new cluster"
}

dump_and_restore() {
    enter_scratch_folder
    do_runs first
    ORIGIN=$PGHOST with_server --pg-config "${PG_CONFIG:?}" new_cluster
    restore_whole
    restore_without_a_table
    restore_without_a_companion
    restore_tables_alone
}

main() {
    with_server dump_and_restore
    if find_pg_config 18 >/dev/null; then
        with_server --pg 18 dump_and_restore
    fi
}

"${1:-main}"
