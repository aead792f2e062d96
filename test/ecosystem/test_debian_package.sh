#!/usr/bin/env bash
# The .deb, unpacked into a stage.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

main() {
    local version package
    need_programs dpkg-buildpackage dh dh_pgxs_test
    version=$(major_version "$(find_pg_config)")
    clone_project
    export PG_SUPPORTED_VERSIONS=$version
    (cd source && pg_buildext updatecontrol && dpkg-buildpackage --build=binary --no-sign) >log 2>&1 || die "$(<log)"

    package=$(echo "postgresql-$version-merge-history_"*.deb)
    expect "the package's server" "postgresql-$version" "$(dpkg-deb --field "$package" Depends | grep -o 'postgresql-[0-9]*')"
    dpkg-deb --extract "$package" stage
    expect "the package's version" "$(dpkg-deb --field "$package" Version)" \
        "$(sed -n "s/^default_version *= *'\(.*\)'/\1/p" "stage/usr/share/postgresql/$version/extension/merge_history.control")"
    check_stage
}

"${1:-main}"
