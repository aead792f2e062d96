#!/usr/bin/env bash
# Usage: scripts/lint.sh [CHECK]...
#
# Runs the named checks, or all of them:
#   format      clang-format, on all C++
#   shell       shellcheck, on all scripts
#   python      flake8 on all Python, and mypy --strict on what is not a test
#   layers      each folder of src includes only the layers below it, and src/versions knows neither SQL nor ctids
#   warnings    builds with -Wall -Wextra -Werror: all C++ by CMake, and the library for each installed PostgreSQL
#   unwinding   the library has no destructor to run, no operator new and nothing that throws
#   tidy        clang-tidy, on all C++
# scripts/test.sh --all installs the tools.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"
[[ ${1:-} != -h && ${1:-} != --help ]] || { usage && exit; }
cd "$ROOT"

pg_config=$(find_pg_config) || die "PostgreSQL is not installed; scripts/test.sh installs it"
cmake_dir=$(build_dir "$pg_config" lint)

configure() {
    cmake -S . -B "$cmake_dir" -DPG_CONFIG="$pg_config" -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-Werror \
        -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=OFF >/dev/null
}

# find_files TEST...: the project's files that pass the tests of find.
find_files() {
    find . \( -name '.?*' -o -name build -o -name node_modules \) -prune -o -type f \( "$@" \) -print0
}

check_format() {
    find_files -name '*.cpp' -o -name '*.h' | xargs -0 clang-format-22 --dry-run --Werror
}

check_shell() {
    find_files -name '*.sh' | xargs -0 shellcheck --external-sources .ci/run
}

check_python() {
    find_files -name '*.py' | xargs -0r flake8 --max-line-length=120 &&
        find_files -name '*.py' ! -path './test/*' | xargs -0rn 1 mypy --strict --no-error-summary --cache-dir=/dev/null
}

check_layers() {
    local file header status=0
    local -A level=([base]=1 [rows]=2 [query]=3 [catalog]=3 [read]=4 [table]=5 [versions]=6 [store]=7 [commands]=8 [entry]=9)
    while IFS=: read -r file header; do
        local from=${file#src/} to=${header%%/*}
        from=${from%%/*}
        # The backend has folders named catalog and commands too.
        [[ -f src/$header || $header == *../* ]] || continue
        if [[ $from != "$to" ]] && ((${level[$to]:-99} >= ${level[$from]:-0})); then
            echo "$file: $from may not include $header"
            status=1
        fi
    done < <(grep -roP '^#\s*include ["<]\K[^">]+' src)
    ! grep -rnE 'ctid|ItemPointer|Statement|SPI_|"query/|\b(SELECT|INSERT|UPDATE|DELETE) ' src/versions && ((status == 0))
}

# The Makefile optimizes, which matters: some warnings come from the optimizer.
check_warnings() {
    local version other
    configure && cmake --build "$cmake_dir" --parallel "$(nproc)" -- -k >/dev/null || return
    for version in 15 16 17 18; do
        other=$(find_pg_config "$version") || continue
        make_in "$(build_dir "$other" warnings)" -k PG_CONFIG="$other" LTO= PG_CXXFLAGS='-g0 -Wall -Wextra -Werror' || return
    done
}

# ereport(ERROR) skips destructors. With exceptions on and no optimizer, each one that would matter leaves a symbol.
check_unwinding() {
    local folder symbols
    folder=$(build_dir "$pg_config" unwinding)
    make_in "$folder" PG_CONFIG="$pg_config" LTO= PG_CXXFLAGS='-g0 -O0 -fexceptions -U_FORTIFY_SOURCE' &&
        symbols=$(cd "$folder" && find src -name '*.o' -exec nm --undefined-only --demangle --print-file-name {} +) &&
        ! grep -E '_Unwind_Resume|operator new|std::__throw_' <<<"$symbols"
}

# The analyzer stays shallow: at full depth it spends most of its time inside the standard library.
check_tidy() {
    configure && find_files -name '*.cpp' | xargs -0 -n 1 -P "$(nproc)" clang-tidy-22 --quiet -p "$cmake_dir" \
        --extra-arg={-Xclang,-analyzer-config,-Xclang,mode=shallow} 2>&1 |
        sed '/^[0-9]* warnings\? generated\.$/d'
}

(($#)) || set -- format shell python layers warnings unwinding tidy
status=0
for check; do
    declare -F "check_$check" >/dev/null || die "unknown check $check; try --help"
    if "check_$check"; then
        echo "$check: clean"
    else
        echo "$check: FAILED"
        status=1
    fi
done
((status == 0))
