#!/usr/bin/env bash
# pg_upgrade from PostgreSQL 15 to 18.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

new_server() {
    pg_ctl stop --silent
    as-server pg_upgrade --no-sync --username="$PGUSER" --old-bindir="$OLD_BINDIR" --old-datadir="$OLD_DATA" \
        --new-bindir="$SERVER_BINDIR" --new-datadir="$PGDATA" >"$SERVER_HOME/upgrade.log" ||
        die "$(tail -n 20 "$SERVER_HOME/upgrade.log" "$PGDATA"/pg_upgrade_output.d/*/log/*)"
    pg_ctl start --silent
    expect "the version" 18 "$(sql -c "SELECT current_setting('server_version_num')::int / 10000")"
    expect_history_goes_on "after pg_upgrade"
}

old_server() {
    do_runs first
    # 15.20 gives every column an option, pg_attver, that older minor releases of 18 refuse to restore.
    sql -c "UPDATE pg_attribute SET attoptions = NULL WHERE attoptions::text LIKE '{pg_attver=%'"
    pg_ctl stop --silent
    # The clusters must agree on checksums, which 18 turns on.
    as-server pg_checksums --enable --no-sync >/dev/null 2>&1
    OLD_BINDIR=$SERVER_BINDIR OLD_DATA=$PGDATA with_server --pg 18 new_server
}

main() {
    { find_pg_config 15 && find_pg_config 18; } >/dev/null || skip "it needs PostgreSQL 15 and 18"
    with_server --pg 15 old_server
}

"${1:-main}"
