#!/usr/bin/env bash
# cmake --install, from the archive that make dist writes for PGXN.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

main() {
    local pg_config version
    need_programs cmake unzip
    pg_config=$(find_pg_config)
    clone_project
    version=$(sed -n 's/^    "version": "\(.*\)",$/\1/p' source/META.json)
    make -s -f source/Makefile dist PG_CONFIG="$pg_config"
    rm -rf source
    unzip -q "merge_history-$version.zip"
    mv "merge_history-$version" source

    cmake -S source -B source/build -DPG_CONFIG="$pg_config" -DBUILD_TESTING=OFF >/dev/null
    cmake --build source/build --parallel "$(nproc)" >/dev/null
    DESTDIR=$scratch/stage cmake --install source/build
    check_stage
}

"${1:-main}"
