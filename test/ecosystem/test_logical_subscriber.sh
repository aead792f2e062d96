#!/usr/bin/env bash
# A logical subscriber gets every write of a run, and reads the history once it has registered the tables.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

await_publisher() {
    local position
    await "the first copy" "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
    position=$(PGHOST=$PUBLISHER sql -c 'SELECT pg_current_wal_lsn()')
    PGHOST=$PUBLISHER await "the subscriber" "SELECT bool_and(replay_lsn >= '$position') FROM pg_stat_replication"
}

subscriber() {
    sql -c 'CREATE ROLE keeper; CREATE EXTENSION merge_history'
    pg_dump --host="$PUBLISHER" --schema-only --schema=shop | sql >/dev/null
    sql -f "$HERE/sql/register_again.sql" >/dev/null
    sql -c 'SET client_min_messages = warning' \
        -c "CREATE SUBSCRIPTION shop CONNECTION 'host=$PUBLISHER user=$PGUSER dbname=$PGDATABASE' PUBLICATION shop"
    await_publisher
    expect_rows first "copied to the subscriber"

    PGHOST=$PUBLISHER do_runs later
    await_publisher
    expect_rows later "streamed to the subscriber"

    PGHOST=$PUBLISHER sql -c 'TRUNCATE shop.ticket' -c "SELECT FROM merge_history.erase('shop.address', '{\"id\": 1}')"
    await_publisher
    expect "the subscriber's companions after TRUNCATE and erase" "" \
        "$(sql -c 'SELECT id FROM shop.ticket_events UNION ALL SELECT id FROM shop.address_replaced')"
}

publisher() {
    do_runs first
    # The unique index of a history table is partial, so it cannot identify a row to the subscriber.
    sql <<'SQL'
SELECT format('ALTER TABLE shop.%I REPLICA IDENTITY FULL', tablename) FROM pg_tables WHERE schemaname = 'shop' \gexec
CREATE PUBLICATION shop FOR TABLES IN SCHEMA shop;
SQL
    PUBLISHER=$PGHOST with_server -c wal_retrieve_retry_interval=100ms subscriber
}

main() {
    with_server -c wal_level=logical publisher
}

"${1:-main}"
