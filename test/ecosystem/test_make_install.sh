#!/usr/bin/env bash
# make install, in a clone; make uninstall takes it away again.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

main() {
    local make
    make=(make -s -C source PG_CONFIG="$(find_pg_config)")
    clone_project
    "${make[@]}" -j"$(nproc)" install DESTDIR="$scratch/stage"
    expect "files that git does not ignore" "" "$(git -C source status --porcelain)"

    cp -R stage uninstalled
    "${make[@]}" uninstall DESTDIR="$scratch/uninstalled"
    expect "files left by make uninstall" "" "$(find uninstalled -type f)"
    "${make[@]}" clean
    expect "files left by make clean" "" "$(git -C source status --porcelain --ignored)"
    check_stage
}

"${1:-main}"
