#!/usr/bin/env bash
# From release 0.1.0, built from git, to this one: by ALTER EXTENSION UPDATE, and by dump and restore.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

release_commit=fddacbc

# Installs the release for pg_config $1, and prints its DESTDIR.
build_release() {
    local folder
    folder=$(build_dir "$1" "$release_commit")
    mkdir -p "$folder"
    git -C "$ROOT" archive "$release_commit" | tar -x -C "$folder"
    MAKEFLAGS='' make -s -j"$(nproc)" -C "$folder" install PG_CONFIG="$1" DESTDIR="$folder/stage" LTO= \
        PG_CXXFLAGS='-g0 -O0 -U_FORTIFY_SOURCE' >&2
    echo "$folder/stage"
}

show() {
    sql -f "$HERE/sql/update/$1.sql"
}

# Each call gives what 0.1.0 gave, or says to update. Other tables can be altered and dropped as ever.
check_old_catalog() {
    local number call answer
    while read -r number call; do
        if answer=$(sql -c BEGIN -c "$call" -c ROLLBACK 2>&1); then
            expect "on the old catalog, $call" "$(<"$OLD/answer$number")" "$answer"
        else
            [[ $answer == *'ALTER EXTENSION merge_history UPDATE'* ]] || die "on the old catalog, $call: $answer"
            echo "says to update: $call"
        fi
    done < <(nl "$HERE/sql/update/calls.sql")
    sql -c 'CREATE TABLE other (id int); ALTER TABLE other ADD name text; DROP TABLE other'
    expect "a dump of the old catalog" "$(dump_body <"$OLD/dump")" "$(pg_dump | dump_body)"
}

# Without the random key of psql's \restrict.
dump_body() {
    grep -v '^\\\(un\)\?restrict '
}

# expect_everything_goes_on WHERE
expect_everything_goes_on() {
    expect "all that 0.1.0 stored, $1" "$(<"$OLD/stored")" "$(show stored)"
    expect "grants, $1" "$(<"$OLD/grants")" "$(show grants)"
    expect "runs on the other kinds of table, $1" "$(<"$HERE/expected/update_later.out")" "$(show later)"
    do_runs keeping
    expect_history_goes_on "$1"
}

new_release() {
    pg_ctl stop --silent
    rm -rf "$PGDATA"
    mv "$OLD_DATA" "$PGDATA"
    pg_ctl start --silent --options="-k $PGHOST"
    check_old_catalog

    sql -c 'SET default_table_access_method = not_heap' -c 'ALTER EXTENSION merge_history UPDATE'
    pg_dump >"$OLD/updated_dump"
    show catalog >"$OLD/updated_catalog"
    expect "remembered deletes after TRUNCATE, with no run since the update" 0 "$(sql -c BEGIN \
        -c 'TRUNCATE shop.orders' -c 'SELECT count(*) FROM shop.orders_deletes' -c ROLLBACK)"
    expect_everything_goes_on "after the update"

    switch_to installed
    sql -c 'CREATE ACCESS METHOD not_heap TYPE TABLE HANDLER heap_tableam_handler' \
        -c 'SET default_table_access_method = not_heap' -c 'CREATE EXTENSION merge_history'
    show change_grants
    expect "the catalog, against a new install's" "$(show catalog)" "$(<"$OLD/updated_catalog")"

    switch_to dumped_after_the_update
    sql -f "$OLD/updated_dump" >/dev/null
    expect_everything_goes_on "in a dump made after the update"

    # A dump names a routine by its arguments, so these grants fail, as the manual says. Nothing else may.
    switch_to dumped_by_the_release
    grep -vE '^(GRANT|REVOKE) .* merge_history\.(register|merge|load)\(' "$OLD/dump" | sql >/dev/null
    show change_grants
    expect_everything_goes_on "in a dump of 0.1.0"
}

old_release() {
    local number call
    enter_scratch_folder
    sql -c 'CREATE ACCESS METHOD not_heap TYPE TABLE HANDLER heap_tableam_handler'
    PGOPTIONS='-c default_table_access_method=not_heap' sql -c 'CREATE EXTENSION merge_history'
    do_runs everyday
    show first >/dev/null
    show change_grants
    expect "the release" 0.1.0 "$(sql -c "SELECT extversion FROM pg_extension WHERE extname = 'merge_history'")"
    while read -r number call; do
        sql -c BEGIN -c "$call" -c ROLLBACK >"answer$number"
    done < <(nl "$HERE/sql/update/calls.sql")
    show stored >"$scratch/stored"
    show grants >"$scratch/grants"
    pg_dump >dump
    pg_ctl stop --silent
    OLD=$scratch OLD_DATA=$PGDATA with_server --pg-config "${PG_CONFIG:?}" new_release
}

main() {
    local version pg_config stage
    need_programs git
    git -C "$ROOT" cat-file -e "$release_commit^{commit}" 2>/dev/null || skip "git lacks commit $release_commit, release 0.1.0"
    install_packages libxxhash-dev
    for version in '' 18; do
        pg_config=$(find_pg_config "$version") || continue
        stage=$(build_release "$pg_config")
        with_server --pg-config "$pg_config" --installed "$stage" old_release
    done
}

"${1:-main}"
