#!/usr/bin/env bash
# Usage: scripts/test.sh [--pg VERSION | --all]
#
# Installs any missing packages, then runs the suite on throwaway servers: pg_regress, the isolation specs, the libpq
# programs, the real data sets and the SQL in the docs. Logs go to build/logs.
#
#   --pg VERSION   15, 16, 17 or 18 (default: the distribution's); one that apt lacks is installed with micromamba.
#                  "cassert" is the distribution's, built once from its source package with assertions
#   --all          on all of these, once more under ASan and UBSan, and also test/{feeds,programs,dbt,ecosystem} and lint
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

version='' all=false
while (($#)); do
    case $1 in
        --pg) version=${2:?--pg needs a version} && shift ;;
        --all) all=true ;;
        -h | --help) usage && exit ;;
        *) die "unknown argument $1; try --help" ;;
    esac
    shift
done

programs=$ROOT/build/libpq
passed=0 failed=0 skipped=0 remarks=()

skip() {
    skipped=$((skipped + 1))
    remarks+=("skipped: $1")
}

# Prints how many tests passed, failed and were skipped in the output of pg_regress or ctest in file $1.
count_results() {
    awk '/^ok [0-9]+ |^test .* \.\.\. ok |Test +#[0-9]+: .* Passed / { passed++; next }
         /Test +#[0-9]+: .*\*\*\*Skipped/ { skipped++; next }
         /^not ok [0-9]+ |^test .* \.\.\. FAILED|Test +#[0-9]+: / { failed++ }
         END { print passed + 0, failed + 0, skipped + 0 }' "$1"
}

# step NAME COMMAND...: runs the command and counts its tests. One that lists no tests is a test itself.
step() {
    local name=$1 log=$ROOT/build/logs/${1//[ \/]/-}.log started=$SECONDS status=0 good bad left_out
    shift
    echo "== $name"
    "$@" </dev/null 2>&1 | tee "$log" || status=$?
    read -r good bad left_out < <(count_results "$log")
    if ((status == 77)); then
        left_out=1
    elif ((status != 0 && bad == 0)); then
        bad=1
    elif ((good + bad + left_out == 0)); then
        good=1
    fi
    passed=$((passed + good)) failed=$((failed + bad)) skipped=$((skipped + left_out))
    ((bad == 0)) || remarks+=("FAILED: $name; see $log")
    ((left_out == 0)) || remarks+=("skipped: $left_out in $name; see $log")
    echo "   $((SECONDS - started)) s"
}

# installcheck PG_CONFIG regress|isolation [OPTION of with-server.sh]...
installcheck() {
    local folder other=ISOLATION
    folder=$(build_dir "$1" "$2")
    [[ $2 == regress ]] || other=REGRESS
    rm -rf "$folder"
    mkdir -p "$folder"
    "$ROOT/scripts/with-server.sh" --pg-config "$1" "${@:3}" make -s -C "$folder" -f "$ROOT/Makefile" installcheck "$other=" &&
        return
    find "$folder" -name regression.diffs -exec head -n 200 {} +
    return 1
}

# run_suite VERSION [--sanitize]
run_suite() {
    local pg_config label server
    pg_config=$(find_pg_config "$1")
    label="pg$(major_version "$pg_config")${2:+ sanitized}"
    [[ $1 != cassert ]] || label+=' cassert'
    server=("$ROOT/scripts/with-server.sh" --pg-config "$pg_config" "${@:2}")
    step "$label regress" installcheck "$pg_config" regress "${@:2}"
    step "$label isolation" installcheck "$pg_config" isolation "${@:2}"
    step "$label libpq" "${server[@]}" "${ctest[@]}"
    step "$label real data" "${server[@]}" "$ROOT/test/real_data/run.sh"
    step "$label docs" "${server[@]}" "$ROOT/test/docs/run.sh"
}

# These need packages that only the distribution's server has, or do not depend on the server's version.
run_clients() {
    local suite
    install_packages "postgresql-$(major_version "$(find_pg_config)")-wal2json" default-jdk-headless libjunixsocket-{java,jni} \
        libpostgresql-jdbc-java python3-{pandas,psycopg,psycopg2,sqlalchemy}
    for suite in feeds programs dbt; do
        step "$suite" "$ROOT/scripts/with-server.sh" "$ROOT/test/$suite/run.sh"
    done
}

# replay FILE STATUS
replay() {
    cat "$1"
    return "$2"
}

run_everything() {
    local version versions=() script status lint lint_output=$ROOT/build/logs/lint.partial
    install_packages build-essential clang-{format,tidy}-22 debhelper flake8 git mypy postgresql-server-dev-all \
        shellcheck unzip
    for version in 15 16 17 18 cassert; do
        install_postgres "$version" && status=0 || status=$?
        case $status in
            0) versions+=("$version") ;;
            77) skip "PostgreSQL $version, which neither apt nor micromamba has here" ;;
            *) step "pg$version install" false ;;
        esac
    done
    # Most tests keep only one core busy, so lint gets what they leave.
    nice -n 19 "$ROOT/scripts/lint.sh" </dev/null &>"$lint_output" &
    lint=$!
    for version in "${versions[@]}"; do
        run_suite "$version"
    done
    run_suite '' --sanitize
    run_clients
    for script in "$ROOT"/test/ecosystem/test_*.sh; do
        step "$(basename "$script" .sh)" "$script"
    done
    wait "$lint" && status=0 || status=$?
    step lint replay "$lint_output" "$status"
    rm "$lint_output"
}

require_postgres "$version"
install_packages libpq-dev
mkdir -p "$ROOT/build/logs"
echo "Building the test programs"
cmake -S "$ROOT/test/libpq" -B "$programs" >/dev/null
cmake --build "$programs" --parallel "$(nproc)" >/dev/null
ctest=(ctest --test-dir "$programs" --output-on-failure --no-tests=error)

if $all; then
    run_everything
else
    run_suite "$version"
fi
printf '%s\n' "${remarks[@]}" "$passed passed, $failed failed, $skipped skipped"
((failed == 0))
