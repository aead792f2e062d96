#!/usr/bin/env bash
# Usage: scripts/with-server.sh test/real_data/run.sh [DATA_FOLDER]
#
# Loads each set of public snapshots in DATA_FOLDER (default: ../shared/data, beside the checkout) version by version,
# through both load and merge, and compares the counts with the set's expected.csv. Then loads it shuffled, and as one
# archive. Exits with 77 if there is no data.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
data=${1:-$here/../../../shared/data}
declare -A keys=([sp500]=Symbol [currency-codes]='Entity,AlphabeticCode,WithdrawalDate' [airport-frequencies]=id)

for set in "${!keys[@]}"; do
    if [[ ! -f $data/$set/expected.csv ]]; then
        echo "SKIPPED: the real-data test needs $data/$set"
        exit 77
    fi
done

database=merge_history_real_data
createdb --encoding=UTF8 --template=template0 "$database"
trap 'dropdb "$database"' EXIT

sql() {
    PGCLIENTENCODING=UTF8 psql --no-psqlrc --quiet --no-align --tuples-only --field-separator=, --set=ON_ERROR_STOP=1 \
        --dbname="$database" "$@"
}

sql --file="$here/functions.sql"
for set in "${!keys[@]}"; do
    files=("$data/$set"/[0-9]*.csv)
    sql --set=header="$(head -n 1 "${files[0]}" | tr -d '"\r')" --set=key="{${keys[$set]}}" <<<"CALL start_set(:'header', :'key')"
    for file in "${files[@]}"; do
        sql --command='COPY staging FROM STDIN (FORMAT csv, HEADER)' <"$file"
        sql --set=version="$(basename "$file" .csv)" <<<"CALL load_version(:'version')"
    done
    for entry in load merge; do
        sql --command="SELECT * FROM counts_of_$entry ORDER BY version" | diff <(tail -n +2 "$data/$set/expected.csv" | tr -d '\r') -
    done
    sql --command='CALL check_history()' --command='CALL check_other_orders()'
    echo "ok: $set, ${#files[@]} versions"
done
