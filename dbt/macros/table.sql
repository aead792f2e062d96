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
  dropped          with tombstones, the columns that the source lacks and that have no default
  has_default      the columns that have one
  fits             whether the table is ready for a run
  open_end         dbt_valid_to_current, as text
#}
{% macro describe(table, snapshot) %}
  {% set statements %}
    create temporary table merge_history_source on commit drop as {{ snapshot.source }} with no data;
    with given as (
      select * from json_to_record({{ merge_history.literal(tojson(snapshot)) }}) as (
        dbt_scd_id text, dbt_updated_at text, dbt_valid_from text, dbt_valid_to text, tombstone_column text,
        run_column text, closed_run_column text)
    ), columns as not materialized (
      select attrelid, attname::text as name, atttypid, atttypmod, atthasdef, attidentity, attnum
      from pg_attribute where attnum > 0 and not attisdropped
    ), source as (
      select * from columns where attrelid = 'pg_temp.merge_history_source'::regclass
    ), stored as (
      select * from columns where attrelid = {{ merge_history.literal(table.render()) }}::regclass
    ), too_short as (
      select name from source join stored using (name)
      where array[source.atttypid, stored.atttypid] <@ '{text,varchar,bpchar}'::regtype[]::oid[]
        and stored.atttypmod <> -1 and source.atttypmod not between 0 and stored.atttypmod
    ), dropped as (
      select name from stored, given
      where tombstone_column is not null and not atthasdef and attidentity = ''
        and name not in (select name from source)
        and name not in (select value from json_each_text(to_json(given)) where value is not null)
    )
    select json_build_object(
      'source', (select json_object_agg(name, format_type(atttypid, atttypmod) order by attnum) from source),
      'table', (select json_object_agg(name, format_type(atttypid, atttypmod)) from stored),
      'too_short', array(table too_short),
      'dropped', array(table dropped),
      'has_default', array(select name from stored where atthasdef),
      'fits', not exists (table too_short union all table dropped)
        and array(select name from stored)
            @> (array(select name from source) || array_remove(array[tombstone_column, run_column], null))
        and array(select name from stored where atthasdef) @> array[dbt_scd_id, dbt_updated_at]
        and (select count(distinct (atttypid, nullif(nullif(atttypmod, 6), -1))) = 1
             from stored where name in (dbt_valid_from, dbt_valid_to)),
      'open_end', cast({{ model.config.get('dbt_valid_to_current') or 'null' }} as text))::text
    from given
  {% endset %}
  {{ return(merge_history.run_sql(statements, fetch=true)) }}
{% endmacro %}


{# Makes the table fit the source and the extension. #}
{% macro align_columns(table, snapshot, found) %}
  {% set needed = [snapshot.dbt_scd_id, snapshot.dbt_valid_from, snapshot.dbt_valid_to, snapshot.tombstone_column] %}
  {% if needed | select | reject('in', found.table) | list %}
    {# For dbt's own message. It cannot be the test: it misses a new table whose name PostgreSQL has folded. #}
    {% do adapter.assert_valid_snapshot_target_given_strategy(table, snapshot, snapshot) %}
  {% endif %}
  {% do merge_history.align_period(table, snapshot.dbt_valid_from, snapshot.dbt_valid_to, found.table) %}
  {% do merge_history.align_meta_columns(table, snapshot, found) %}
  {% set dropped_views = merge_history.widen_columns(table, found.too_short, found.source) %}

  {% set added = found.source | reject('in', found.table) | reject('eq', snapshot.dbt_updated_at) | list %}
  {% for name in added %}
    {% do merge_history.run_sql('alter table ' ~ table ~ ' add ' ~ merge_history.quote(name)
                                ~ ' ' ~ found.source[name]) %}
    {% if name in snapshot.derived %}
      {% do merge_history.fill_derived_column(table, name, snapshot.derived[name]) %}
    {% endif %}
  {% endfor %}
  {% for name in (snapshot.run_column, snapshot.closed_run_column) if name and name not in found.table %}
    {% do merge_history.run_sql('alter table ' ~ table ~ ' add ' ~ name ~ ' bigint') %}
  {% endfor %}
  {# dbt's tombstone has NULL in a dropped column. Ours takes a default if there is one, and a bare NULL is none. #}
  {% for name in found.dropped %}
    {% do merge_history.run_sql('alter table ' ~ table ~ ' alter ' ~ merge_history.quote(name)
                                ~ ' set default coalesce(null::' ~ found.table[name] ~ ')') %}
  {% endfor %}

  {# Under dbt's check strategy, a new column that is compared gives every key a version, even where it is NULL. #}
  {% set compared = found.source | reject('in', snapshot.derived) | list
                    if snapshot.check_cols == 'all' else snapshot.check_cols %}
  {{ return({'dropped_views': dropped_views, 'renews_all': added | select('in', compared or []) | list}) }}
{% endmacro %}


{# A new version takes dbt_scd_id, and dbt_updated_at where the source has none, from the defaults. #}
{% macro align_meta_columns(table, snapshot, found) %}
  {% set valid_from, updated_at = snapshot.dbt_valid_from, snapshot.dbt_updated_at %}
  {% set start = found.table[valid_from] %}

  {% set statements %}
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
      alter table {{ table }} alter {{ snapshot.dbt_scd_id }}
        set default replace(gen_random_uuid()::text, '-', '');
    {% endif %}
  {% endset %}
  {% if statements | trim %}
    {% do merge_history.run_sql(statements) %}
  {% endif %}
{% endmacro %}
