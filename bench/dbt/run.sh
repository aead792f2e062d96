#!/usr/bin/env bash
# Usage: scripts/with-server.sh -c shared_buffers=2GB bench/dbt/run.sh [ignore | invalidate | new_record]...
#
# Times dbt snapshot with the package and without it, by dbt's own timer, for each strategy and each of the given values
# of hard_deletes (default: all three). Checks that both leave the same rows, and prints the medians as Markdown.
#
#   DBT      the dbt program, which needs the postgres adapter (default: dbt)
#   ROWS     the size of the source (default: 1000000)
#   REPEAT   trials of each case (default: 3)
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
(($#)) || set -- ignore invalidate new_record

project=${SERVER_HOME:?run this under scripts/with-server.sh}/dbt
cp -R "$here/project" "$project"
cd "$project"
echo "packages: [{local: '$here/../../dbt'}]" >packages.yml

export PGDATABASE=dbt_bench HARD_DELETES=$1 DO_NOT_TRACK=1
export PGOPTIONS='-c work_mem=1GB -c maintenance_work_mem=1GB -c temp_buffers=1GB -c jit=off'
dbt=("${DBT:-dbt}" --quiet --no-version-check)
psql=(psql -XqAt -v ON_ERROR_STOP=1 -v rows="${ROWS:-1000000}")

# trial STRATEGY SOURCE CONTENDER: each is a dbt process of its own, so it pays for compiling its macros.
trial() {
    "${dbt[@]}" snapshot --select "$1_$3" >&2
    "${psql[@]}" -v results="$(<target/run_results.json)" <<<"
        INSERT INTO timings VALUES ('$1', '$2', '$3', (:'results'::json #>> '{results,0,execution_time}')::float8)"
}

digest() {
    "${psql[@]}" -c "SELECT count(*), sum(hashtext((id, balance, updated_at, dbt_valid_to IS NULL)::text)) FROM $1"
}

"${dbt[@]}" deps
echo '| strategy | hard_deletes | the source table is | dbt alone | with the package | ratio |'
echo '|---|---|---|---|---|---|'
for HARD_DELETES; do
    createdb "$PGDATABASE"
    "${psql[@]}" -f "$here/setup.sql"
    "${dbt[@]}" snapshot >&2
    round=0
    for source in rebuilt 'changed in place'; do
        for _ in $(seq "${REPEAT:-3}"); do
            "${psql[@]}" -v round=$((++round)) -v rebuild="$([[ $source == rebuilt ]] && echo on || echo off)" -f "$here/change.sql"
            for strategy in check timestamp; do
                trial "$strategy" "$source" ours
                trial "$strategy" "$source" own
            done
        done
    done
    for strategy in check timestamp; do
        diff <(digest "${strategy}_own") <(digest "${strategy}_ours") >&2
    done
    "${psql[@]}" -c "
        SELECT format('| %s | $HARD_DELETES | %s | %s s | %s s | %sx |', strategy, source,
                      round(own::numeric, 2), round(ours::numeric, 2), round((own / ours)::numeric, 1))
        FROM (SELECT strategy, source,
                     percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds) FILTER (WHERE contender = 'own') AS own,
                     percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds) FILTER (WHERE contender = 'ours') AS ours
              FROM timings GROUP BY strategy, source) medians
        ORDER BY strategy, source DESC"
    dropdb "$PGDATABASE"
done
