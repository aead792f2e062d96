#!/usr/bin/env bash
# Usage: scripts/with-server.sh --pg-config PATH -c shared_buffers=1GB scripts/with-citus.sh bench/citus/run.sh [ROWS]...
#
# Times a colocated snapshot with 1% changed against colocated SQL, for each size (default: 100000 and 1000000). Checks
# that all leave the same rows, and prints as Markdown the medians of the time and of the coordinator backend's CPU time,
# and the bytes on that backend's sockets. Those are counted by strace, in a round that is not timed.
#
#   REPEAT   trials of each contender (default: 3)
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../../scripts/lib.sh"
cd "$ROOT/bench/citus"
(($#)) || set -- 100000 1000000
install_packages strace

contenders=(load two_joins full_join update_insert)
export TRACE=${SERVER_HOME:?run this under scripts/with-citus.sh}/trace
psql=(psql -XqAt -v ON_ERROR_STOP=1)

# trial CONTENDER ROUND WHETHER_TRACED
trial() {
    "${psql[@]}" -v contender="$1" -v target="by_$1" -v script="$1.sql" -v round="$2" -v traced="$3" -f trial.sql >/dev/null
}

digest() {
    "${psql[@]}" -c "SELECT count(*), sum(hashtext((id, city, balance, is_current, run_id, closed_run_id)::text)) FROM by_$1"
}

for node in "$PGHOST" "$SERVER_HOME"/worker{1,2}; do
    "${psql[@]}" -h "$node" -f settings.sql >/dev/null
done

echo '| Rows | Contender | Time | Coordinator CPU | Coordinator bytes |'
echo '|---|---|---|---|---|'
last_round=$((${REPEAT:-3} + 1))
for rows; do
    "${psql[@]}" -v rows="$rows" -f setup.sql >/dev/null
    for round in $(seq "$last_round"); do
        "${psql[@]}" -v round="$round" -f reload.sql >/dev/null
        for contender in "${contenders[@]}"; do
            if ((round < last_round)); then
                trial "$contender" "$round" off
                continue
            fi
            trial "$contender" "$round" on
            "${psql[@]}" -c "
                SELECT format('| %s | $contender | %s ms | %s ms | %s |', $rows,
                              round(percentile_cont(0.5) WITHIN GROUP (ORDER BY ms)),
                              round(percentile_cont(0.5) WITHIN GROUP (ORDER BY cpu_ms)::numeric, 1),
                              $(awk '$(NF - 1) == "=" { sum += $NF } END { if (!sum) exit 1; print sum }' "$TRACE"))
                FROM timings WHERE contender = '$contender'"
            [[ $(digest "$contender") == "$(digest load)" ]] || die "$contender leaves other rows than load"
        done
    done
    "${psql[@]}" -c 'SET client_min_messages = warning' -c 'DROP SCHEMA bench CASCADE'
done
