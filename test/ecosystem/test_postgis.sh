#!/usr/bin/env bash
# PostGIS values make a version when they differ, and only then.
# shellcheck source=test/ecosystem/common.sh
source "$(dirname "$0")/common.sh"

# expect_change TYPE OLD NEW ACTION: what a run does when a column goes from one expression to the other.
expect_change() {
    local how
    for how in 'find_rows = scan' 'find_rows = lookup' 'shortcuts = off'; do
        expect "$1, from $2 to $3, with $how" "$4" "$(sql <<SQL
BEGIN;
SET merge_history.$how;
CREATE TABLE place (id int, shape $1);
SELECT FROM merge_history.register('place', key => '{id}');
SELECT FROM merge_history.merge('place', \$\$SELECT 1 AS id, $2 AS shape\$\$);
SELECT coalesce(min(action), 'unchanged') FROM merge_history.merge('place', \$\$SELECT 1 AS id, $3 AS shape\$\$, missing => 'keep');
ROLLBACK;
SQL
        )"
    done
}

spatial_index() {
    sql >/dev/null <<'SQL'
CREATE TABLE shop (id int, spot geometry(Point, 4326));
CREATE INDEX ON shop USING gist (spot);
SELECT merge_history.register('shop', key => '{id}');
CALL merge_history.load('shop', 'SELECT n AS id, ST_Point(n % 100, n / 100, 4326) AS spot FROM generate_series(0, 4999) n');
CALL merge_history.load('shop', 'SELECT n AS id, ST_Point(n % 100 + n % 2, n / 100, 4326) AS spot FROM generate_series(0, 4999) n');
SQL
    expect "versions and current rows that a spatial index finds" "140|90" "$(sql -c 'SET enable_seqscan = off' -c "
        SELECT count(*), count(*) FILTER (WHERE is_current) FROM shop WHERE spot && ST_MakeEnvelope(0, 0, 9, 9, 4326)")"
}

shapes() {
    local part="ST_GeometryN('MULTIPOINT(0 0, 1 1)', 1)" line="'LINESTRING(0 0, 1 1, 2 0)'::geometry"
    sql -c 'CREATE EXTENSION postgis; CREATE EXTENSION merge_history'
    # These differ only in the box that PostGIS may store with a shape.
    expect_change geometry "$part" "$part::text" unchanged
    expect_change geometry "$line" "postgis_dropbbox($line)" unchanged
    expect_change 'geometry[]' "ARRAY[$line]" "ARRAY[postgis_dropbbox($line)]" unchanged
    expect_change geography "'POINT(1 2)'::geography" "'SRID=4326;POINT(1 2)'" unchanged

    expect_change geometry "$line" "ST_Reverse($line)" updated
    expect_change geometry "$line" "ST_SetSRID($line, 4326)" updated
    expect_change geometry "'POINT(1 2)'" "'POINT(1 2 0)'" updated
    expect_change geometry "'POINT(1 2)'" "'POINT(1 2.0000000000000004)'" updated
    expect_change geometry "'POINT EMPTY'" "'LINESTRING EMPTY'" updated
    expect_change geography "'POINT(1 2)'" "'POINT(1 2.000000001)'" updated
    # PostGIS's cast to json refuses curves.
    expect_change geometry "$line" "'CIRCULARSTRING(0 0, 1 1, 2 0)'" updated
    spatial_index
}

main() {
    need_extension postgis postgis-3
    with_server --pg-config "$pg_config" shapes
}

"${1:-main}"
