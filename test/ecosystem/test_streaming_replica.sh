#!/usr/bin/env bash
# A streaming replica reads history, refuses runs, and takes them once it is promoted.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

primary() {
    local replica=$SERVER_HOME/replica position
    as-server pg_basebackup --pgdata="$replica" --write-recovery-conf --checkpoint=fast --no-sync
    pg_ctl start --silent --pgdata="$replica" --options='-p 5433'
    # The runs come after the base backup, so that all they write has to go through the WAL.
    do_runs first
    position=$(sql -c 'SELECT pg_current_wal_lsn()')

    export PGPORT=5433
    await "the replica" "SELECT pg_last_wal_replay_lsn() >= '$position'"
    expect_history first "on the replica"
    expect "a run on the replica" 25006 \
        "$(sqlstate_of "CALL merge_history.load('shop.stock', 'SELECT 1 AS id, 0 AS quantity')")"

    pg_ctl promote --silent --pgdata="$replica"
    expect_history_goes_on "after promotion"
}

main() {
    with_server primary
}

"${1:-main}"
