#!/usr/bin/env bash
# Usage: scripts/with-server.sh test/feeds/run.sh
#
# Runs the SQL of the manual's two feed recipes, and then each recipe over a random workload that a real slot decodes.
# Debezium itself does not run: its envelopes are made from the slot's changes. Exits with 77 without wal2json.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../../scripts/lib.sh"
cd "$ROOT"

if [[ ! -f $("${PG_CONFIG:?run this under scripts/with-server.sh}" --pkglibdir)/wal2json.so ]]; then
    echo "SKIPPED: the feed tests need the output plugin wal2json"
    exit 77
fi

sql() {
    psql -XqAt -v ON_ERROR_STOP=1 "$@"
}

# start PAGE: a new database in which the page's SQL has run.
start() {
    dropdb --maintenance-db=postgres --if-exists feeds 2>/dev/null
    createdb --maintenance-db=postgres feeds
    awk '/^```/ { kind = $1; next } kind == "```sql"' "$1" |
        sql -c 'CREATE EXTENSION merge_history' -f - -f test/feeds/sql/workload.sql >/dev/null
}

count=0
passed() {
    echo "ok $((++count)) - $1"
}

# Loads, fails where the slot would be advanced, and loses the server.
crash_after_load() {
    local before
    before=$(sql -c 'SELECT count(*) FROM merge_history.runs')
    if sql -c 'SET search_path = failing, pg_catalog, public' -c 'CALL load_changes()' 2>/dev/null; then
        die "the recipe did not try to advance the slot"
    fi
    pg_ctl restart --silent --mode=immediate
    (($(sql -c 'SELECT count(*) FROM merge_history.runs') == before + 1)) || die "the load was not committed first"
}

# logical_decoding IDENTITY WHETHER_KEYS_CHANGE
logical_decoding() {
    local round
    start docs/logical-decoding.md
    sql -f test/feeds/sql/failing.sql -c "ALTER TABLE account REPLICA IDENTITY $1, ALTER notes SET STORAGE EXTERNAL"
    for round in {1..12}; do
        sql -c "CALL work('account', $round, keys_change => $2)"
        if ((round % 3 == 0)); then
            crash_after_load
            sql -c "CALL work('account', -$round, keys_change => $2)"
        fi
        sql -c 'CALL load_changes()' -c "CALL check_history('account', 'account_history')"
    done
    sql -c 'CALL check_coverage()'
    passed "logical decoding, replica identity $1"
}

sql -c "ALTER SYSTEM SET wal_level = logical"
sql <<<"SELECT 'ALTER SYSTEM SET output_plugin_libraries = wal2json' FROM pg_settings
        WHERE name = 'output_plugin_libraries' \gexec"
pg_ctl restart --silent

test/docs/run.sh docs/logical-decoding.md >&2
passed "the results that docs/logical-decoding.md shows"

export PGDATABASE=feeds
logical_decoding FULL true
logical_decoding DEFAULT false

start docs/debezium.md
sql -f test/feeds/sql/debezium.sql >/dev/null
passed "Debezium's envelopes, in order, reversed and shuffled"
