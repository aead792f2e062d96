#!/usr/bin/env bash
# Usage: scripts/with-server.sh test/dbt/run.sh [TEST]...
#
# Runs real dbt with the package in dbt/ and without it, and compares the tables. It uses the dbt of $DBT_PYTHON
# (default: python3), and exits with 77 if that lacks dbt's postgres adapter. The S&P 500 test reads ../shared/data,
# beside the checkout, or $DATA_FOLDER.
set -euo pipefail
cd "$(dirname "$0")"

: "${SERVER_HOME:?run this under scripts/with-server.sh}"
python=${DBT_PYTHON:-python3}
if ! "$python" -c 'import dbt.adapters.postgres, dbt.cli.main' 2>/dev/null; then
    echo "SKIPPED: the dbt test needs dbt-core and dbt-postgres in $python; DBT_PYTHON names another Python"
    exit 77
fi
DO_NOT_TRACK=1 DBT_SEND_ANONYMOUS_USAGE_STATS=false exec "$python" -B main.py "$@"
