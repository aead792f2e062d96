#!/usr/bin/env bash
# Usage: scripts/with-server.sh --pg-config PATH scripts/with-citus.sh COMMAND [ARGUMENT]...
#
# Makes the throwaway server the coordinator of a Citus cluster with two workers, all on unix sockets, and runs COMMAND.
# The workers have the coordinator's settings, and listen in $SERVER_HOME/worker1 and worker2. A third, worker3, runs but
# is not yet a node. The database postgres has the extension citus. Exits with 77 if the server lacks Citus.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"
[[ ${1:--h} != -h && $1 != --help ]] || { usage && exit; }
[[ -f $("$PG_CONFIG" --sharedir)/extension/citus.control ]] || { echo "skipped: this PostgreSQL has no Citus" && exit 77; }

# configure DATA SOCKETS: Citus connects to its own server too, so it must know where that listens.
configure() {
    as-server tee -a "$1/postgresql.conf" >/dev/null <<SETTINGS
unix_socket_directories = '$2'
shared_preload_libraries = citus
wal_level = logical
max_prepared_transactions = 100
citus.local_hostname = '$2'
citus.node_conninfo = 'sslmode=disable'
citus.enable_statistics_collection = off
citus.shard_count = 4
SETTINGS
}

pg_ctl stop --silent
for worker in "$SERVER_HOME"/worker{1,2,3}; do
    as-server cp -R "$PGDATA" "$worker"
    configure "$worker" "$worker"
    pg_ctl start --silent --pgdata="$worker"
    psql -Xq -h "$worker" -c 'CREATE EXTENSION citus'
done
configure "$PGDATA" "$PGHOST"
pg_ctl start --silent
psql -Xq -v ON_ERROR_STOP=1 -o /dev/null -c 'CREATE EXTENSION citus' -c "SELECT citus_set_coordinator_host('$PGHOST', $PGPORT)" \
    -c "SELECT citus_add_node('$SERVER_HOME/worker' || n, $PGPORT) FROM generate_series(1, 2) n"
"$@"
