#!/usr/bin/env bash
# Usage: scripts/with-server.sh [OPTION]... COMMAND [ARGUMENT]...
#
# Builds the extension, starts a private throwaway server that has it (unix socket only, fsync off), runs COMMAND, and
# removes the server. Nothing is installed in the system. The exit status is COMMAND's.
#
#   --pg VERSION       15, 16, 17, 18 or cassert (default: the distribution's); scripts/test.sh --pg VERSION installs one
#   --pg-config PATH   any other installation
#   -c NAME=VALUE      a server setting; may be repeated
#   --sanitize         build with ASan, UBSan and the standard library's assertions; any report fails the command
#   --installed DIR    do not build: take the extension from a DESTDIR install in DIR
#
# COMMAND connects as a superuser by PGHOST, PGPORT, PGUSER and PGDATABASE, and runs CREATE EXTENSION itself. It also gets
#   PGDATA, PG_CONFIG
#   SERVER_LOG         the server's log file
#   SERVER_HOME        a folder that the server's user can write; it goes with the server
#   SERVER_BINDIR      the server's programs, for pg_upgrade
# and on its PATH that version's programs, and
#   pg_ctl             run as the server's user and logging to SERVER_LOG, so "pg_ctl restart -m immediate" just works
#   as-server PROGRAM  runs any other program as the server's user (PostgreSQL refuses to run as root)
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

version='' pg_config='' installed='' sanitize=false settings=()
while (($#)); do
    case $1 in
        --pg) version=${2:?--pg needs a version} && shift ;;
        --pg-config) pg_config=$(command -v "${2:?--pg-config needs a path}") || die "no program $2" && shift ;;
        --installed) installed=${2:?--installed needs a folder} && shift ;;
        -c) [[ ${2:-} == ?*=* ]] || die "-c needs NAME=VALUE" && settings+=("$2") && shift ;;
        --sanitize) sanitize=true ;;
        -h | --help) usage && exit ;;
        --) shift && break ;;
        -*) die "unknown option $1; try --help" ;;
        *) break ;;
    esac
    shift
done
(($#)) || die "no command; try --help"
if [[ ! $pg_config ]]; then
    pg_config=$(find_pg_config "$version") ||
        die "PostgreSQL${version:+ $version} is not installed; scripts/test.sh${version:+ --pg $version} installs it"
fi
is_complete "$pg_config" || die "$pg_config lacks the server or its development files"
bindir=$("$pg_config" --bindir)

# link_all FROM TO: links into TO whatever FROM has and TO lacks, except an installed copy of this extension.
link_all() {
    mkdir -p "$2"
    find "$1/" -mindepth 1 -maxdepth 1 ! -name 'merge_history*' -printf '%f\n' | sort |
        comm -23 - <(find "$2/" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort) |
        while read -r name; do printf '%s\0' "$1/$name"; done | xargs -0r ln -s -t "$2"
}

stage_extension() {
    local flags='-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS'
    local install=(install PG_CONFIG="$bindir/pg_config" DESTDIR="$stage")
    if [[ $installed ]]; then
        cp -R "$installed/." "$stage"
    elif $sanitize; then
        make_in "$(build_dir "$pg_config" sanitized)" "${install[@]}" LTO= PG_CXXFLAGS="-g -O1 $flags"
    else
        make_in "$(build_dir "$pg_config" release)" "${install[@]}" PG_CXXFLAGS=-g
    fi
}

# conda's builds have their folders fixed in the executable, each in a field of at least 255 bytes that conda fills in
# when it installs. Fill them in again, in our copy.
relocate_conda_server() {
    local folder offset
    for folder in "$("$pg_config" --sharedir)" "$("$pg_config" --pkglibdir)"; do
        ((${#stage} + ${#folder} < 255)) || die "the path $stage$folder is too long"
        LC_ALL=C grep -zabxF "$folder" "$bindir/postgres" | tr '\0' '\n' | while IFS=: read -r offset _; do
            printf '%s\0' "$stage$folder" | dd of="$SERVER_BINDIR/postgres" bs=1 seek="$offset" conv=notrunc status=none
        done
    done
}

# PostgreSQL finds its libraries and shared files relative to its executable, so a copy of that sees the stage.
stage_postgres() {
    local folder sharedir
    sharedir=$("$pg_config" --sharedir)
    mkdir -p "$SERVER_BINDIR"
    cp "$bindir"/{postgres,initdb,pg_ctl} "$SERVER_BINDIR"
    if [[ -d $bindir/../conda-meta ]]; then
        relocate_conda_server
    fi
    for folder in "$bindir" "$("$pg_config" --pkglibdir)" "$sharedir/extension" "$sharedir"; do
        link_all "$folder" "$stage$folder"
    done
}

write_wrappers() {
    local launcher=(env)
    if $sanitize; then
        # ASan must start before the libraries of the server do: started from inside one, it can deadlock in gettext.
        g++ -shared -fPIC -fsanitize=address -Wl,-z,initfirst -x c++ /dev/null -o "$run/start_asan.so"
        # The backend never frees at exit, and measures its stack by the addresses of local variables.
        launcher+=(LD_PRELOAD="$(g++ -print-file-name=libasan.so) $run/start_asan.so"
            ASAN_OPTIONS="detect_leaks=0:detect_stack_use_after_return=0:log_path=$SERVER_HOME/sanitizer"
            UBSAN_OPTIONS="print_stacktrace=1:log_path=$SERVER_HOME/sanitizer")
    fi
    mkdir "$run/bin"
    cat >"$run/bin/as-server" <<SCRIPT
#!/usr/bin/env bash
cd ${SERVER_HOME@Q} || exit
((EUID != 0)) || exec ${runuser@Q} -u $server_user -- "\$@"
exec "\$@"
SCRIPT
    cat >"$run/bin/pg_ctl" <<SCRIPT
#!/usr/bin/env bash
exec ${run@Q}/bin/as-server ${launcher[*]@Q} ${SERVER_BINDIR@Q}/pg_ctl --log=${SERVER_LOG@Q} "\$@"
SCRIPT
    chmod +x "$run"/bin/*
}

create_cluster() {
    local setting value
    mkdir -m 700 "$SERVER_HOME"
    if is_root; then
        chown "$server_user" "$SERVER_HOME"
    fi
    # Trust is safe: the only socket is in a folder that no other user can enter.
    as-server initdb --no-sync --auth=trust --username="$PGUSER" --encoding=UTF8 --locale=C.UTF-8 >/dev/null
    for setting in listen_addresses= unix_socket_directories="$PGHOST" port="$PGPORT" fsync=off timezone=UTC \
        "${settings[@]}"; do
        value=${setting#*=}
        echo "${setting%%=*} = '${value//\'/\'\'}'"
    done | as-server tee -a "$PGDATA/postgresql.conf" >/dev/null
}

# Also stops any further server that COMMAND has left in SERVER_HOME.
clean_up() {
    local status=$? file
    for file in "$SERVER_HOME"/*/postmaster.pid; do
        [[ ! -f $file ]] || "$run/bin/pg_ctl" stop --silent --mode=immediate --pgdata="${file%/*}" || true
    done
    if $sanitize && { cat "$SERVER_HOME"/sanitizer.* || grep -A20 ': runtime error: ' "$SERVER_LOG"; } >&2 2>/dev/null; then
        status=1
    fi
    rm -rf "$run"
    exit "$status"
}

server_user=$(id -nu postgres 2>/dev/null || echo nobody)
runuser=$(PATH=$PATH:/usr/sbin:/sbin command -v runuser || true)
# Root's own TMPDIR may be closed to the server's user.
run=$(if is_root; then TMPDIR=/tmp; fi && mktemp -d -t merge_history.XXXXXX)
stage=$run/stage

unset PGHOSTADDR PGSERVICE
export SERVER_HOME=$run/server SERVER_LOG=$run/server/log SERVER_BINDIR=$stage$bindir PG_CONFIG=$bindir/pg_config
export PGHOST=$SERVER_HOME PGPORT=5432 PGUSER=postgres PGDATABASE=postgres PGDATA=$SERVER_HOME/data
trap clean_up EXIT

mkdir "$stage"
stage_extension >&2
stage_postgres
write_wrappers
chmod -R a+rX "$run"
PATH=$run/bin:$SERVER_BINDIR:$PATH
create_cluster </dev/null
pg_ctl start --silent </dev/null || die "the server did not start: $(tail -n 20 "$SERVER_LOG")"
"$@"
