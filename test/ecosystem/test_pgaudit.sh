#!/usr/bin/env bash
# pgaudit records each kind of write to an audited table, with shortcuts and without.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

# audit_of SETTING CALL: the writes to the table "pay" that pgaudit reports. The call is rolled back.
audit_of() {
    sql -c "SET pgaudit.log_client = on; SET pgaudit.log_level = notice; BEGIN; SET $1" -c "$2" -c ROLLBACK 2>&1 |
        sed -nE 's/^NOTICE:  AUDIT: [A-Z]+,[0-9]+,[0-9]+,WRITE,([A-Z]+),TABLE,public\.pay,.*/\1/p' | sort -u | xargs
}

# expect_audit WRITES CALL
expect_audit() {
    local how
    for how in "pgaudit.role = auditor" "pgaudit.log = write; SET pgaudit.log_relation = on"; do
        expect "$2, by $how" "$1" "$(audit_of "$how" "$2")"
        expect "the same without shortcuts" "$1" "$(audit_of "$how; SET merge_history.shortcuts = off" "$2")"
    done
}

# make_table DDL ARGUMENTS: a new table "pay" that the role auditor has marked, with the keys 1 and 2.
make_table() {
    sql -c "SET client_min_messages = warning; DROP TABLE IF EXISTS pay; $1; GRANT INSERT, UPDATE, DELETE ON pay TO auditor" \
        -c "SELECT merge_history.register('pay', key => '{id}', $2)" \
        -c "CALL merge_history.load('pay', 'SELECT n AS id, 10 AS salary FROM generate_series(1, 2) n')" >/dev/null
}

audited_writes() {
    local table='CREATE TABLE pay (id int, salary int)' partitions
    local source="'SELECT n AS id, 20 AS salary FROM generate_series(2, 5000) n'"
    sql -c 'CREATE EXTENSION pgaudit; CREATE EXTENSION merge_history; CREATE ROLE auditor'

    for partitions in '' 'PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF pay DEFAULT'; do
        make_table "$table $partitions" 'history => false'
        expect_audit "DELETE INSERT UPDATE" "CALL merge_history.load('pay', $source, missing => 'delete')"
        expect_audit "UPDATE" "CALL merge_history.load('pay', 'SELECT 1 AS id, 11 AS salary')"
        expect_audit "" "CALL merge_history.load('pay', $source, dry_run => true)"
    done

    make_table "$table" 'history => true'
    expect_audit "INSERT UPDATE" "CALL merge_history.load('pay', $source)"
    sql -c "CALL merge_history.load('pay', $source)" >/dev/null
    expect_audit "DELETE UPDATE" "SELECT merge_history.undo('pay', 2)"
    expect_audit "DELETE" "SELECT merge_history.erase('pay', '{\"id\": 2}')"
    expect_audit "DELETE" "SELECT merge_history.prune('pay', now())"

    sql -c 'DROP TABLE pay'
    export PGOPTIONS='-c pgaudit.log=all'
    do_runs first
    expect_history_goes_on "with everything audited"
}

main() {
    need_extension pgaudit pgaudit
    with_server --pg-config "$pg_config" -c shared_preload_libraries=pgaudit audited_writes
}

"${1:-main}"
