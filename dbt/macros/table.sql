{# An empty table, with the columns that dbt's own snapshot would give it. #}
{% macro create_table(table) %}
  {% if not table.is_table %}
    {% do exceptions.relation_wrong_type(table, 'table') %}
  {% endif %}
  {% set strategy = strategy_dispatch(config.get('strategy'))(model, 'stored', 'source', model.config, false) %}
  {% do merge_history.run_sql(
    'create ' ~ ('unlogged ' if config.get('unlogged') else '') ~ 'table ' ~ table ~ ' as '
    ~ build_snapshot_table(strategy, sql) ~ ' with no data') %}
{% endmacro %}


{#
  source, table    the type of each column, by name
  too_short        the text columns that are narrower than the source's
  has_default      the columns that have one
  fits             whether the table is ready for a run
  open_end         dbt_valid_to_current, as text
#}
{% macro describe(table, snapshot) %}
  {% set statements %}
    create temporary table merge_history_source on commit drop as {{ snapshot.source }} with no data;
    with columns as not materialized (
      select attrelid, attname::text as name, atttypid, atttypmod, atthasdef, attnum
      from pg_attribute where attnum > 0 and not attisdropped
    ), source as (
      select * from columns where attrelid = 'pg_temp.merge_history_source'::regclass
    ), stored as (
      select * from columns where attrelid = {{ merge_history.literal(table.render()) }}::regclass
    ), too_short as (
      select name from source join stored using (name)
      where array[source.atttypid, stored.atttypid] <@ '{text,varchar,bpchar}'::regtype[]::oid[]
        and stored.atttypmod <> -1 and source.atttypmod not between 0 and stored.atttypmod
    )
    select json_build_object(
      'source', (select json_object_agg(name, format_type(atttypid, atttypmod) order by attnum) from source),
      'table', (select json_object_agg(name, format_type(atttypid, atttypmod)) from stored),
      'too_short', array(table too_short),
      'has_default', array(select name from stored where atthasdef),
      'fits', not exists (table too_short)
        and array(select name from stored) @> (array(select name from source) || array_remove(array[tombstone_column, run_column], null))
        and array(select name from stored where atthasdef) @> array[dbt_scd_id, dbt_updated_at]
        and (select atttypid from stored where name = dbt_valid_from) = (select atttypid from stored where name = dbt_valid_to),
      'open_end', cast({{ model.config.get('dbt_valid_to_current') or 'null' }} as text))::text
    from json_to_record({{ merge_history.literal(tojson(snapshot)) }}) as given (
      dbt_scd_id text, dbt_updated_at text, dbt_valid_from text, dbt_valid_to text, tombstone_column text, run_column text)
  {% endset %}
  {{ return(merge_history.run_sql(statements, fetch=true)) }}
{% endmacro %}


{# Makes the table fit the source and the extension. #}
{% macro align_columns(table, snapshot, found) %}
  {% do adapter.assert_valid_snapshot_target_given_strategy(table, snapshot, snapshot) %}
  {% do merge_history.align_meta_columns(table, snapshot, found) %}
  {% set dropped_views = merge_history.widen_columns(table, found.too_short, found.source) %}

  {% set added = found.source | reject('in', found.table) | reject('eq', snapshot.dbt_updated_at) | list %}
  {% for name in added %}
    {% do merge_history.run_sql('alter table ' ~ table ~ ' add ' ~ merge_history.quote(name) ~ ' ' ~ found.source[name]) %}
    {% if name in snapshot.derived %}
      {% do merge_history.fill_derived_column(table, name, snapshot.derived[name]) %}
    {% endif %}
  {% endfor %}
  {% for name in (snapshot.run_column, snapshot.closed_run_column) if name and name not in found.table %}
    {% do merge_history.run_sql('alter table ' ~ table ~ ' add ' ~ name ~ ' bigint') %}
  {% endfor %}

  {# Under dbt's check strategy, a new column that is compared gives every key a version, even where it is NULL. #}
  {% set compared = found.source | reject('in', snapshot.derived) | list if snapshot.check_cols == 'all' else snapshot.check_cols %}
  {{ return({'dropped_views': dropped_views, 'renews_all': added | select('in', compared or []) | list}) }}
{% endmacro %}


{# A new version takes dbt_scd_id, and dbt_updated_at where the source has none, from the defaults. #}
{% macro align_meta_columns(table, snapshot, found) %}
  {% set valid_from, valid_to, updated_at = snapshot.dbt_valid_from, snapshot.dbt_valid_to, snapshot.dbt_updated_at %}
  {% set start, end = found.table[valid_from], found.table[valid_to] %}
  {% if not (start.startswith(('date', 'timestamp')) and end.startswith(('date', 'timestamp'))) %}
    {% do exceptions.raise_compiler_error(
      'merge_history needs dates or timestamps in ' ~ valid_from ~ ' and ' ~ valid_to ~ ', not ' ~ start
      ~ '. Convert updated_at, or set merge_history: false in this snapshot\'s meta.') %}
  {% endif %}

  {% set statements %}
    {# dbt_valid_to_current can give the end another type than the start. #}
    {% if (start == 'date') > (end == 'date') or start.endswith('with time zone') < end.endswith('with time zone') %}
      alter table {{ table }} alter {{ valid_from }} type {{ end }};
    {% elif (start == 'date') < (end == 'date') or start.endswith('with time zone') > end.endswith('with time zone') %}
      alter table {{ table }} alter {{ valid_to }} type {{ start }};
    {% endif %}
    {% if updated_at not in found.table %}
      alter table {{ table }} add {{ updated_at }} {{ start }};
      update {{ table }} set {{ updated_at }} = {{ valid_from }};
    {% endif %}
    {% if updated_at not in found.has_default %}
      {# A default that had to change for each run would lock readers out, so load() passes the time in settings. #}
      alter table {{ table }} alter {{ updated_at }} set default coalesce(
        nullif(current_setting('dbt.snapshot_time', true), '')::timestamptz
        {%- if not found.table.get(updated_at, start).endswith('with time zone') %}
          at time zone current_setting('dbt.snapshot_zone', true), localtimestamp
        {%- else %}, now()
        {%- endif %});
    {% endif %}
    {% if snapshot.dbt_scd_id not in found.has_default %}
      alter table {{ table }} alter {{ snapshot.dbt_scd_id }} set default replace(gen_random_uuid()::text, '-', '');
    {% endif %}
  {% endset %}
  {% if statements | trim %}
    {% do merge_history.run_sql(statements) %}
  {% endif %}
{% endmacro %}


{# Widens in place, which keeps indexes. The views on a column must go first, as under dbt's own; returns them. #}
{% macro widen_columns(table, names, source) %}
  {% set dropped = [] %}
  {% for name in names %}
    {% set views %}
      select coalesce(json_agg(json_build_array(n.nspname, v.relname, v.relkind)), '[]')::text
      from pg_class v join pg_namespace n on n.oid = v.relnamespace
      where v.relkind in ('v', 'm') and v.oid in (
        select r.ev_class
        from pg_attribute a
        join pg_depend d on (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
        join pg_rewrite r on (d.classid, d.objid) = ('pg_rewrite'::regclass, r.oid)
        where a.attrelid = {{ merge_history.literal(table.render()) }}::regclass and a.attname = {{ merge_history.literal(name) }})
    {% endset %}
    {% for schema, view, kind in merge_history.run_sql(views, fetch=true) %}
      {% set quoted = merge_history.quote(schema) ~ '.' ~ merge_history.quote(view) %}
      {% do log('Dropping view ' ~ quoted ~ ' to widen column ' ~ name ~ ' of ' ~ table, info=true) %}
      {% do merge_history.run_sql('drop ' ~ ('materialized ' if kind == 'm' else '') ~ 'view if exists ' ~ quoted ~ ' cascade') %}
      {% do dropped.append(api.Relation.create(table.database, schema, view)) %}
    {% endfor %}
    {# character(n) would pad the stored values. #}
    {% set type = modules.re.sub('^character\\(', 'character varying(', source[name]) %}
    {% do merge_history.run_sql('alter table ' ~ table ~ ' alter ' ~ merge_history.quote(name) ~ ' type ' ~ type) %}
  {% endfor %}
  {{ return(dropped) }}
{% endmacro %}
