{# The package's own options, from the snapshot's config or its meta. #}
{% macro options() %}
  {% set options = {'merge_history': true, 'dry_run': false, 'undo': false, 'max_missing': none} %}
  {% for name, value in dict(model.config.meta, **model.config).items() if name in options %}
    {% do options.update({name: value if name == 'max_missing' else merge_history.switch(name, value)}) %}
  {% endfor %}
  {{ return(options) }}
{% endmacro %}


{# A var or an env_var gives text. #}
{% macro switch(name, value) %}
  {% if value | lower not in ('true', 'false') %}
    {% do exceptions.raise_compiler_error(name ~ ' must be true or false, not "' ~ value ~ '"') %}
  {% endif %}
  {{ return(value | lower == 'true') }}
{% endmacro %}


{#
  What dbt's config comes to, with columns by their stored names: dbt's meta columns under their usual names, and

    key, order_column, dated_by, tombstone_column, run_column, closed_run_column    as register takes them
    check_cols    'all', a list, or none under the timestamp strategy
    derived       columns of the package's own, each with the expression that it stores
    source        the query to load
#}
{% macro read_config(undo) %}
  {% set snapshot = {'key': [], 'derived': {}, 'hard_deletes': adapter.get_hard_deletes_behavior(config)} %}
  {% for role, name in config.get('snapshot_table_column_names').items() %}
    {% do snapshot.update({role: name | lower}) %}
  {% endfor %}
  {% set key, updated_at = model.config.unique_key, model.config.get('updated_at') %}
  {% for part in ([key] if key is string else key) %}
    {% set name = merge_history.stored_name(part) %}
    {% do snapshot.key.extend([name] if name else merge_history.key_columns(part, snapshot)) %}
  {% endfor %}

  {% set by_time, tombstones = model.config.strategy == 'timestamp', snapshot.hard_deletes == 'new_record' %}
  {# A tombstone's dbt_updated_at is the time of the delete, so as the order it would make the key's return stale. #}
  {% set time = merge_history.time_column(updated_at, snapshot) if by_time and tombstones
                else snapshot.dbt_updated_at %}
  {% set source -%}
select *{% if updated_at %}, {{ updated_at }} as {{ snapshot.dbt_updated_at }}{% endif %}
{%- for name, expression in snapshot.derived.items() %}, {{ expression }} as {{ name }}{% endfor %} from (
{{ sql }}
) as snapshot_query
  {%- endset %}

  {{ return(dict(snapshot,
    source=source,
    key=snapshot.key | unique(true) | list,
    check_cols=none if by_time else model.config.check_cols,
    order_column=time if by_time else none,
    dated_by=time if updated_at else none,
    tombstone_column=snapshot.dbt_is_deleted if tombstones else none,
    run_column='merge_history_run_id' if undo else none,
    closed_run_column='merge_history_closed_run_id' if undo else none)) }}
{% endmacro %}


{# The stored names of a list of check_cols, which is SQL. #}
{% macro listed_columns(check_cols, source_columns) %}
  {% set listed = get_columns_in_query('select ' ~ check_cols | join(', ') ~ ' from (\n' ~ sql ~ '\n) as listed') %}
  {% if listed | reject('in', source_columns) | list %}
    {% do exceptions.raise_compiler_error(
      'check_cols must name columns of the snapshot\'s query, and ' ~ check_cols ~ ' has an expression. '
      ~ 'Select it in the query, and list that column.') %}
  {% endif %}
  {{ return(listed) }}
{% endmacro %}
