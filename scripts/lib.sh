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

# Where our own installation of PostgreSQL $1 goes. Root's servers run as another user, who cannot enter root's home.
cached_prefix() {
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

# Prints the pg_config of PostgreSQL $1, a major version or "cassert"; with none, the newest of the distribution's, else
# the one on PATH.
find_pg_config() {
    local version=${1:-} candidate candidates
    if [[ $version == cassert ]]; then
        candidate=$(cached_prefix cassert)/bin/pg_config
        is_complete "$candidate" && echo "$candidate"
        return
    elif [[ $version ]]; then
        candidates=("/usr/lib/postgresql/$version/bin/pg_config" "$(cached_prefix "$version")/bin/pg_config")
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

as_root() {
    if is_root; then "$@"; else sudo "$@"; fi
}

update_package_lists() {
    [[ ${package_lists_updated:-} ]] || as_root apt-get -qq update
    package_lists_updated=yes
}

# Installs those of the Debian packages that are missing. Elsewhere, it trusts the user to have their like.
install_packages() {
    local package missing=() status=0 no_cluster=/etc/postgresql-common/createcluster.d/merge_history.conf
    command -v apt-get >/dev/null || return 0
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    update_package_lists
    # Left to itself, a server package creates a system cluster and starts it.
    echo 'create_main_cluster = false' | as_root install -D -m 644 /dev/stdin "$no_cluster"
    as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
        apt-get -qq install --no-install-recommends --no-upgrade "${missing[@]}" >/dev/null || status=$?
    as_root rm "$no_cluster"
    return "$status"
}

# Prints the version of a supported server package that is installed, else the one that the distribution offers.
distribution_version() {
    local version
    for version in 18 17 16 15; do
        [[ ! -x /usr/lib/postgresql/$version/bin/initdb ]] || { echo "$version" && return; }
    done
    apt-cache depends postgresql | sed -n 's/.* postgresql-\(1[5-8]\)$/\1/p' | grep .
}

# Unpacks the source package $1 as the folder source, from the archive that serves the binary package of that name.
# apt is given lists of its own, as few systems have a deb-src line. Debian's patches are left out: with them,
# PostgreSQL installs its modules over those of the system's server, whatever its prefix.
unpack_source_package() {
    local apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- -o Dir::Cache="$PWD"
        -o Dir::State::Lists="$PWD/lists" -o APT::Sandbox::User=root)
    mkdir lists
    apt-cache madison "$1" | awk '/ Packages$/ { sub("/", " ", $6); print "deb-src", $5, $6; exit }' >sources.list &&
        "${apt[@]}" update && "${apt[@]}" source --download-only "$1" &&
        dpkg-source --skip-patches --extract ./*.dsc source
}

# Builds the distribution's PostgreSQL with --enable-cassert, which also turns on the Asserts of this extension.
install_cassert_postgres() {
    local version prefix folder status=0
    command -v apt-get >/dev/null || return 77
    install_packages bison dpkg-dev flex libxml2-dev pkg-config zlib1g-dev && update_package_lists || return
    version=$(distribution_version) || return 77
    prefix=$(cached_prefix cassert) folder=$(mktemp -d)
    echo "Building PostgreSQL $version with assertions in $prefix" >&2
    (
        umask 022 && cd "$folder" && unpack_source_package "postgresql-$version" && cd source &&
            ./configure --prefix="$prefix" --enable-cassert --with-icu --with-libxml --without-readline CFLAGS='-O1 -g1' &&
            MAKEFLAGS='' MAKELEVEL=0 make -j"$(nproc)" world-bin &&
            MAKEFLAGS='' make install-world-bin DESTDIR="$folder/stage" &&
            mkdir -p "${prefix%/*}" && rm -rf "$prefix" && mv "$folder/stage$prefix" "$prefix"
    ) >"$folder/log" 2>&1 || { status=1 && tail -n 30 "$folder/log" >&2; }
    rm -rf "$folder"
    return "$status"
}

# Installs PostgreSQL $1 (default: the distribution's) and what the extension needs to build. The server comes from the
# distribution if it has that version, else from conda-forge. Returns 77 if neither is to be had.
install_postgres() {
    local version=${1:-}
    install_packages make libicu-dev libkrb5-dev libssl-dev || return
    ! find_pg_config "$version" >/dev/null || return 0
    if [[ $version == cassert ]]; then
        install_cassert_postgres
        return
    elif command -v apt-get >/dev/null; then
        update_package_lists || return
        [[ $version ]] || version=$(distribution_version) || true
        if [[ $(apt-cache search --names-only "^postgresql-server-dev-$version\$") ]]; then
            install_packages "postgresql-$version" "postgresql-server-dev-$version"
            return
        fi
    fi
    [[ $version ]] && command -v micromamba >/dev/null || return 77
    echo "Installing PostgreSQL $version in $(cached_prefix "$version")" >&2
    (umask 022 && micromamba create -qy -p "$(cached_prefix "$version")" --override-channels -c conda-forge "postgresql=$version")
}

require_postgres() {
    install_postgres "$1" ||
        die "could not install PostgreSQL ${1:-15 to 18}; where apt lacks it, install micromamba and give --pg VERSION"
}
