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

sql() {
    psql -XAtq -v ON_ERROR_STOP=1 "$@"
}

# expect WHAT EXPECTED ACTUAL
expect() {
    diff -u <(echo "$2") <(echo "$3") || die "$1: not as expected"
    echo "as expected: $1"
}

# await WHAT QUERY: waits until the query returns true.
await() {
    local deadline=$((SECONDS + 120))
    until [[ $(sql -c "$2") == t ]]; do
        ((SECONDS < deadline)) || die "gave up waiting for $1"
        sleep 0.1
    done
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

# expect_history_goes_on WHERE: the first runs are there, and the later ones continue from them.
expect_history_goes_on() {
    expect_history first "$1"
    do_runs later
    expect_history later "$1"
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
