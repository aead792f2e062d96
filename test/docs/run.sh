#!/usr/bin/env bash
# Usage: scripts/with-server.sh test/docs/run.sh [--update] [PAGE]...
#
# Runs each page of the manual in a new database, and compares what psql prints with what the page shows.
#
#   ```sql       is run; with no output block next, it must raise no error or warning
#   ```output    is what the sql block before it prints
#   ```csv NAME  is saved as /srv/import/NAME
#
# In the SQL, /srv/import stands for a scratch folder and crm.example.com for the test's own server.
# --update writes the results into the pages.
set -euo pipefail
cd "$(dirname "$0")/../.."

update=false
[[ ${1:-} != --update ]] || { update=true && shift; }
GLOBIGNORE=docs/logical-decoding.md:docs/citus.md # test/feeds and test/ecosystem have the servers that these need
(($#)) || set -- README.md docs/*.md

scratch=${SERVER_HOME:?run this under scripts/with-server.sh}/docs
trap 'rm -rf "$scratch"' EXIT
umask 022
mkdir -p "$scratch"
export PGTZ=UTC PGDATESTYLE=ISO PGCLIENTENCODING=UTF8
psql=(psql -Xq -P footer=off -v SHOW_CONTEXT=never)

# Prints the SQL of page $1, with a mark after each block.
script_of() {
    grep -q '^CREATE EXTENSION merge_history' "$1" || echo 'CREATE EXTENSION merge_history;'
    awk -v folder="$scratch" -v host="$PGHOST" '
        /^```/ { if (kind == "```sql") print "\\echo END OF BLOCK"; kind = $1; name = $2; next }
        kind == "```csv" { print >(folder "/" name) }
        kind == "```sql" { gsub("/srv/import", folder); gsub("crm[.]example[.]com", host); print }' "$1"
}

# Prints page $1 with the results in file $2.
with_results() {
    awk -v results="$2" '
        function next_result(   line, text) {
            while ((getline line <results) > 0 && line != "END OF BLOCK") {
                sub(/ +$/, "", line)
                gsub(/[0-9.]+ ms/, "... ms", line)
                text = text line "\n"
            }
            sub(/\n+$/, "", text)
            return line == "END OF BLOCK" ? text : text "\nERROR:  psql did not finish this block"
        }
        kind == "```output" && $0 != "```" { next }
        { print }
        $0 == "```output" { print result }
        $0 == "```" && kind == "```sql" {
            result = next_result()
            if (result ~ /(ERROR|WARNING|error):/) unshown[++blocks] = result; else ++blocks
        }
        $0 == "```output" { delete unshown[blocks] }
        /^```/ { kind = $1 }
        END { for (block in unshown) print "SQL block " block " printed:\n" unshown[block] >"/dev/stderr"
              for (block in unshown) exit 1 }' "$1"
}

check() {
    createdb manual
    script_of "$1" >"$scratch/script"
    "${psql[@]}" -d manual <"$scratch/script" >"$scratch/results" 2>&1
    dropdb manual
    with_results "$1" "$scratch/results" >"$scratch/page" || return
    if $update; then
        cp "$scratch/page" "$1"
    fi
    diff -u "$1" "$scratch/page"
}

"${psql[@]}" -v ON_ERROR_STOP=1 -f test/docs/setup.sql
count=0 status=0
for page; do
    grep -q '^```sql' "$page" || continue
    if check "$page"; then
        echo "ok $((++count)) - $page"
    else
        echo "not ok $((++count)) - $page"
        status=1
    fi
done
exit "$status"
