#!/usr/bin/env bash
# What a run knows of its source's old rows holds after a crash and on a promoted replica, and lapses in any copy.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

# expect_night WHERE skips|compares COUNTS: the next run finds these changes, and leaves the two tables equal.
expect_night() {
    local report way=compares
    report=$(sql -c 'SET merge_history.explain = on' -c "SELECT string_agg(action || ' ' || (key->>'id'), ', ' ORDER BY key)
        FROM merge_history.merge('t', 's')" 2>&1)
    [[ $report != *skipped* ]] || way=skips
    expect "the way of the run, $1" "$2" "$way"
    expect "the changes, $1" "$3" "${report##*$'\n'}"
    expect "the differences, $1" 0 "$(sql -c 'SELECT count(*) FROM s FULL JOIN (SELECT id, v FROM t WHERE is_current) t
        USING (id) WHERE s.v IS DISTINCT FROM t.v')"
}

# Its transaction ids are all lower than the noted one.
new_cluster() {
    pg_dump --host="$ORIGIN" postgres | sql >/dev/null
    expect_night "in a new cluster" compares "updated 1, expired 2"
}

primary() {
    sql -f - >/dev/null <<'SQL'
CREATE EXTENSION merge_history;
DO $$ BEGIN FOR burnt IN 1..2000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$;
CREATE TABLE s AS SELECT g AS id, md5(g::text) AS v FROM generate_series(1, 3000) g;
CREATE TABLE t AS TABLE s;
SELECT merge_history.register('t', key => '{id}');
BEGIN;
UPDATE s SET v = 'prepared' WHERE id = 3;
PREPARE TRANSACTION 'across the run';
CALL merge_history.load('t', 's');
UPDATE s SET v = 'edited' WHERE id = 1;
DELETE FROM s WHERE id = 2;
SQL
    ORIGIN=$PGHOST with_server --pg-config "${PG_CONFIG:?}" new_cluster

    start_replica
    await_replica
    pg_ctl promote --silent --pgdata="$REPLICA"
    PGPORT=5433 sql -c "COMMIT PREPARED 'across the run'" -c "UPDATE s SET v = 'promoted' WHERE id = 4"
    PGPORT=5433 expect_night "after promotion" skips "updated 1, expired 2, updated 3, updated 4"

    pg_ctl restart --silent --mode=immediate
    sql -c "COMMIT PREPARED 'across the run'"
    createdb --maintenance-db=template1 --template=postgres copy
    PGDATABASE=copy expect_night "in a copy of the database" compares "updated 1, expired 2, updated 3"
    expect_night "after a crash" skips "updated 1, expired 2, updated 3"
}

main() {
    with_server -c max_prepared_transactions=1 primary
}

"${1:-main}"
