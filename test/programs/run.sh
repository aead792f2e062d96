#!/usr/bin/env bash
# Usage: scripts/with-server.sh test/programs/run.sh
#
# Runs the programs of docs/programs.md, each in a new database: once alone, and once against a rival run that makes it
# retry. Exits with 77 if Debian's drivers are not installed; $PROGRAMS_PYTHON names a Python with other versions.
#
#   ```sql                         sets the database up
#   ```python NAME, ```java NAME   are the parts of the program NAME
#   ```text NAME                   are the parts of what it prints
set -euo pipefail
cd "$(dirname "$0")/../.."

page=docs/programs.md
scratch=${SERVER_HOME:?run this under scripts/with-server.sh}/programs
python=${PROGRAMS_PYTHON:-/usr/bin/python3}
jars=(/usr/share/java/{postgresql,junixsocket-common}.jar)
if ! "$python" -c 'import pandas, psycopg, psycopg2, sqlalchemy' 2>/dev/null || ! command -v javac >/dev/null ||
    ! ls "${jars[@]}" &>/dev/null; then
    echo "SKIPPED: the programs need python3-psycopg, python3-psycopg2, python3-sqlalchemy, python3-pandas," \
        "default-jdk-headless, libpostgresql-jdbc-java, libjunixsocket-java and libjunixsocket-jni"
    exit 77
fi
mkdir "$scratch"
trap 'rm -rf "$scratch"' EXIT

export PGDATABASE=programs JDBC_URL CLASSPATH
CLASSPATH=$(IFS=: && echo "${jars[*]}")
JDBC_URL="jdbc:postgresql://localhost/$PGDATABASE?user=$PGUSER&sslmode=disable&socketFactoryArg=$PGHOST/.s.PGSQL.$PGPORT"
JDBC_URL+="&socketFactory=org.newsclub.net.unix.AFUNIXSocketFactory\$FactoryArg"
psql=(psql -XqAt -v ON_ERROR_STOP=1)

# Prints the page's blocks whose opening line matches $1.
blocks() {
    awk -v opening="^\`\`\`$1\$" '/^```/ { inside = $0 ~ opening; next } inside' "$page"
}

execute() {
    case $1 in
        *.py) "$python" "$1" ;;
        *.java) java "$1" ;;
    esac
}

# wait_for CONDITION: until a session meets it, for at most a minute.
wait_for() {
    for _ in {1..600}; do
        [[ ! $("${psql[@]}" -c "SELECT 1 FROM pg_stat_activity WHERE $1") ]] || return 0
        sleep 0.1
    done
    return 1
}

# prints_as_shown PROGRAM [SCRIPT for sed, to apply to both sides]
prints_as_shown() {
    blocks "(python|java) $1" >"$scratch/$1"
    execute "$scratch/$1" >"$scratch/printed" &&
        diff -u <(blocks "text $1" | sed -E "${2:-}") <(sed -E "${2:-}" "$scratch/printed") &&
        diff <("${psql[@]}" -c 'SELECT id, city, joined, is_current FROM customer WHERE id IN (1, 100000) ORDER BY id') \
            <(printf '%s\n' '1|London|2021-05-04|f' '100000|Turin||t')
}

# The rival commits its run once the program waits for its turn, which at REPEATABLE READ is too late for the program.
retries() {
    local logged status=0
    logged=$(wc -l <"$SERVER_LOG")
    "${psql[@]}" -c "ALTER DATABASE $PGDATABASE SET default_transaction_isolation = 'repeatable read'"
    {
        echo "BEGIN; CALL merge_history.load('customer', rows => '[]');"
        wait_for "wait_event_type = 'Lock'" && echo 'COMMIT;'
    } | PGAPPNAME=rival "${psql[@]}" >/dev/null &
    wait_for "application_name = 'rival' AND state = 'idle in transaction' AND backend_xid IS NOT NULL" &&
        prints_as_shown "$1" 's/"run_id": [0-9]+//' || status=1
    wait $! && ((status == 0)) && tail -n +"$((logged + 1))" "$SERVER_LOG" | grep 'could not serialize' >/dev/null
}

count=0 status=0
check() {
    createdb "$PGDATABASE"
    { echo 'CREATE EXTENSION merge_history;' && blocks sql; } | "${psql[@]}" >/dev/null
    if "$2" "$1"; then
        echo "ok $((++count)) - ${1##*/} ${2//_/ }"
    else
        echo "not ok $((++count)) - ${1##*/} ${2//_/ }"
        status=1
    fi
    dropdb --force "$PGDATABASE"
}

for program in $(sed -nE 's/^```(python|java) //p' "$page" | uniq); do
    check "$program" prints_as_shown
    check "$program" retries
done
check test/programs/JdbcMistakes.java execute
((status == 0))
