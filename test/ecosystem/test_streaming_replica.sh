#!/usr/bin/env bash
# A streaming replica reads history, refuses runs, and takes them once it is promoted.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

primary() {
    start_replica
    # The runs come after the base backup, so that all they write has to go through the WAL.
    do_runs first
    await_replica

    export PGPORT=5433
    expect_history first "on the replica"
    expect "a run on the replica" 25006 \
        "$(sqlstate_of "CALL merge_history.load('shop.stock', 'SELECT 1 AS id, 0 AS quantity')")"

    pg_ctl promote --silent --pgdata="$REPLICA"
    expect_history_goes_on "after promotion"
}

main() {
    with_server primary
}

"${1:-main}"
