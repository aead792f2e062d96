# shellcheck shell=bash
# Sourced by each test_*.sh. A test starts its own servers, and exits with 77 if it is skipped.
#
# All tests use one history: sql/first_runs.sql makes it, sql/later_runs.sql goes on with it, and expected/ has what
# sql/rows.sql and sql/log.sql print after each.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
HERE=$ROOT/test/ecosystem

skip() {
    echo "skipped: $*"
    exit 77
}

need_programs() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
}

# with_server [OPTION of with-server.sh]... FUNCTION: calls a function of this test against a new server.
with_server() {
    "$ROOT/scripts/with-server.sh" "${@:1:$#-1}" "$HERE/${0##*/}" "${!#}"
}

# need_extension NAME [DEBIAN SUFFIX]: sets pg_config to an installation that has the extension: PG_CONFIG, or any of
# ours. With a suffix, it first installs postgresql-VERSION-SUFFIX.
need_extension() {
    local version
    if [[ ${2:-} ]] && version=$(distribution_version); then
        install_packages "postgresql-$version-$2"
    fi
    for pg_config in ${PG_CONFIG:+"$PG_CONFIG"} $(for version in 18 17 16 15; do find_pg_config "$version" || true; done); do
        [[ ! -f $("$pg_config" --sharedir)/extension/$1.control ]] || return 0
    done
    skip "no PostgreSQL here has $1; PG_CONFIG can name one"
}

sql() {
    psql -XAtq -v ON_ERROR_STOP=1 "$@"
}

# expect WHAT EXPECTED ACTUAL
expect() {
    diff -u <(echo "$2") <(echo "$3") || die "$1: not as expected"
    echo "as expected: $1"
}

# sqlstate_of STATEMENT: prints the code with which it fails, or nothing.
sqlstate_of() {
    { sql -v VERBOSITY=sqlstate -c "$1" 2>&1 >/dev/null || true; } | sed -n 's/^ERROR:  //p'
}

# expect_refusal WHAT STATEMENT: it fails as not supported, and says WHAT.
expect_refusal() {
    local message
    ! message=$(sql -v VERBOSITY=verbose -c "$2" 2>&1) || die "not refused: $2"
    [[ $message == *'ERROR:  0A000'*"$1"* ]] || die "$2: $message"
    echo "refused: $2"
}

# expect_calls_refused WHAT TABLE: every call that reads or writes the registered history table is refused.
expect_calls_refused() {
    local call source="'SELECT 1 AS id, now() AS at, 9 AS v'"
    expect_refusal "$1" "CALL merge_history.load('$2', $source)"
    for call in "merge('$2', $source, dry_run => true)" "register('$2', key => '{id, at}')" "undo('$2', 1)" \
        "erase('$2', '{\"id\": 1, \"at\": \"2024-01-01\"}')" "prune('$2', now())" "verify('$2')" "changes('$2', 1)" \
        "changes_between('$2', '2024-01-01', now())" "known_at(NULL::$2, now())"; do
        expect_refusal "$1" "SELECT merge_history.$call"
    done
}

# Later commands go to a new, empty database.
switch_to() {
    createdb "$1"
    export PGDATABASE=$1
}

# await WHAT QUERY: waits until the query returns true.
await() {
    local deadline=$((SECONDS + 120))
    until [[ $(sql -c "$2") == t ]]; do
        ((SECONDS < deadline)) || die "gave up waiting for $1"
        sleep 0.1
    done
}

# Starts a streaming replica in REPLICA, on port 5433.
start_replica() {
    REPLICA=$SERVER_HOME/replica
    as-server pg_basebackup --pgdata="$REPLICA" --write-recovery-conf --checkpoint=fast --no-sync
    pg_ctl start --silent --pgdata="$REPLICA" --options='-p 5433'
}

await_replica() {
    local position
    position=$(sql -c 'SELECT pg_current_wal_lsn()')
    PGPORT=5433 await "the replica" "SELECT pg_last_wal_replay_lsn() >= '$position'"
}

# do_runs first|later
do_runs() {
    sql -f "$HERE/sql/$1_runs.sql" >/dev/null
}

# expect_rows first|later WHERE: the tables hold what they should after those runs.
expect_rows() {
    expect "rows of the $1 runs, $2" "$(<"$HERE/expected/$1_rows.out")" "$(sql -f "$HERE/sql/rows.sql")"
}

# expect_history first|later WHERE: so do the registrations and the log.
expect_history() {
    expect_rows "$@"
    expect "log of the $1 runs, $2" "$(<"$HERE/expected/$1_log.out")" "$(sql -f "$HERE/sql/log.sql")"
}

# expect_history_goes_on WHERE: the first runs are there, the later ones continue from them, and both can be undone.
expect_history_goes_on() {
    expect_history first "$1"
    do_runs later
    expect_history later "$1"
    expect "repairs, $1" "$(<"$HERE/expected/repairs.out")" "$(sql -f "$HERE/sql/repairs.sql")"
}

main_job() {
    do_runs first
    expect_history_goes_on "with the installed extension"
}

# Enters a new folder that goes away with the test.
enter_scratch_folder() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch"
}

# The install tests start from the last commit, so they also notice a file that was never added.
clone_project() {
    need_programs git
    [[ -e $ROOT/.git ]] || skip "this is not a git checkout"
    enter_scratch_folder
    git clone --quiet "file://$ROOT" source
}

# Runs the main job on the DESTDIR install in ./stage, with the sources gone.
check_stage() {
    rm -rf source
    with_server --installed "$scratch/stage" main_job
}
