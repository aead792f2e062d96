#!/usr/bin/env bash
# Usage: bench/run.sh [OPTION]...
#
# Installs any missing packages, then times merge_history and its SQL peers in turn on a throwaway server, and checks
# that all leave the same rows. The figures are merged into bench/results/pgVERSION.tsv, where they replace all those of
# another machine or release, and go into docs/benchmark.svg and the table of docs/performance.md. Those of a trial with
# fewer than 1,000,000 rows go to build/bench instead.
#
#   --pg VERSION           15, 16, 17 or 18 (default: the distribution's)
#   --rows N               the size that the cases are scaled to (default: 1000000)
#   --repeat N             trials of merge_history and of the fastest peer; the other contenders get one (default: 3)
#   --only PATTERN         a regular expression for whole case names, such as 'changed-1|width-.*'. The 10m- cases run
#                          only if it contains "10m", and once
#   --headline             only what the docs show: their cases, with --peers close --entries load
#   --peers WHICH          all (default); close, which leaves out those that are never the fastest; best, the fastest in
#                          the stored figures; or none. Stored figures stand in for peers that are not run
#   --entries load|both    whether to time the function merge beside the procedure load (default: both)
#   --list                 only list the cases
#   --report               only update the docs, and print the stored figures as Markdown, the docs' table first
#   --setup-only CASE      only build the case's tables, in a new database merge_history_bench of the server that the
#                          PG* variables name, and print the statements that would be timed
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../scripts/lib.sh"

build=$ROOT/build/bench
version='' measure=true options=()
output=(--results "$ROOT/bench/results" --chart "$ROOT/docs/benchmark.svg" --page "$ROOT/docs/performance.md")
while (($#)); do
    case $1 in
        -h | --help) usage && exit ;;
        --pg) version=${2:?--pg needs a version} && shift 2 && continue ;;
        --rows) [[ ${2:-} =~ ^[1-9][0-9]{6} ]] || output=(--results "$build/results" --chart "$build/benchmark.svg") ;;
        --list | --report | --setup-only) measure=false ;;
    esac
    options+=("$1")
    shift
done

install_packages libpq-dev
cmake -S "$ROOT/bench" -B "$build" -DCMAKE_CXX_FLAGS=-O1 >/dev/null
cmake --build "$build" --parallel "$(nproc)" >/dev/null
driver=("$build/merge_history_bench" "${output[@]}" "${options[@]}")
$measure || exec "${driver[@]}"

require_postgres "$version"
pg_config=$(find_pg_config "$version")
if [[ $pg_config == /usr/lib/postgresql/15/* ]]; then
    install_packages postgresql-15-periods
fi
exec "$ROOT/scripts/with-server.sh" --pg-config "$pg_config" "${driver[@]}"
