#!/usr/bin/env bash
# Usage: scripts/demo.sh [--psql] [--pg VERSION]
#
# Installs any missing packages, builds the extension and shows a few loads on a throwaway server.
#
#   --psql         stay in psql afterwards, to try things out
#   --pg VERSION   15, 16, 17 or 18 (default: the distribution's)
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

version='' afterwards=true
while (($#)); do
    case $1 in
        --psql) afterwards=psql ;;
        --pg) version=${2:?--pg needs a version} && shift ;;
        -h | --help) usage && exit ;;
        *) die "unknown argument $1; try --help" ;;
    esac
    shift
done

require_postgres "$version"
echo "Building the extension and starting a throwaway server" >&2
exec "$ROOT/scripts/with-server.sh" ${version:+--pg "$version"} bash -c \
    "psql -Xq --echo-all -P pager=off -P footer=off -v ON_ERROR_STOP=1 -f ${ROOT@Q}/scripts/demo.sql && $afterwards"
