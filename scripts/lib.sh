# shellcheck shell=bash
# Sourced by the scripts and the shell tests: finding PostgreSQL and building the extension for it.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Prints the comment at the top of the calling script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

is_root() {
    ((EUID == 0))
}

# Where conda-forge's PostgreSQL $1 goes. Root's servers run as another user, who cannot enter root's home.
conda_prefix() {
    if is_root; then
        echo "/var/cache/merge_history/pg$1"
    else
        echo "${XDG_CACHE_HOME:-$HOME/.cache}/merge_history/pg$1"
    fi
}

# Whether the installation of pg_config $1 has both a server and the files to build against it.
is_complete() {
    [[ -x $1 && -x $("$1" --bindir)/initdb && -f $("$1" --includedir-server)/postgres.h ]]
}

major_version() {
    "$1" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/'
}

# Prints the pg_config of PostgreSQL $1; with no version, the newest of the distribution's, else the one on PATH.
find_pg_config() {
    local version=${1:-} candidate candidates
    if [[ $version ]]; then
        candidates=("/usr/lib/postgresql/$version/bin/pg_config" "$(conda_prefix "$version")/bin/pg_config")
    else
        candidates=(/usr/lib/postgresql/{18,17,16,15}/bin/pg_config)
    fi
    for candidate in "${candidates[@]}" "$(command -v pg_config)"; do
        if is_complete "$candidate" && [[ ! $version || $(major_version "$candidate") == "$version" ]]; then
            echo "$candidate"
            return
        fi
    done
    return 1
}

# Prints the build folder for pg_config $1 and the purpose $2.
build_dir() {
    local identity
    identity=$({ "$1" --bindir --version && echo "$ROOT"; } | cksum)
    echo "$ROOT/build/pg$(major_version "$1")-${identity%% *}/$2"
}

# make_in FOLDER ARGUMENT...: runs the Makefile out of tree. Callers that share the folder take turns.
make_in() {
    local folder=$1
    shift
    mkdir -p "$folder"
    MAKEFLAGS='' flock "$folder/lock" make -s -j"$(nproc)" -C "$folder" -f "$ROOT/Makefile" "$@"
}
