{#
  dbt takes a built-in materialization only from the root project, which calls this one. See docs/dbt.md.

  dbt compiles each macro when it is first called, which is much of a short run's time. So what an everyday run does
  not need is in macros of its own, and decisions are left to SQL where it can make them.
#}
{% materialization snapshot, adapter='postgres' %}
  {% set options = merge_history.options() %}
  {% if not options.merge_history or model.config.strategy not in ('check', 'timestamp') %}
    {{ return(dbt.materialization_snapshot_default()) }}
  {% endif %}

  {% set existing, table = get_or_create_relation(model.database, model.schema, model.alias, 'table') %}
  {% if pre_hooks or model.config.get('sql_header') %}
    {% do merge_history.run_pre_hooks(options.dry_run) %}
  {% endif %}

  {% set snapshot = merge_history.read_config(options.undo) %}
  {% if not existing or not table.is_table %}
    {% do merge_history.create_table(table) %}
  {% endif %}
  {% set found = merge_history.describe(table, snapshot) %}
  {% if snapshot.check_cols | is_list %}
    {% do snapshot.update(check_cols=merge_history.listed_columns(snapshot.check_cols, found.source)) %}
  {% endif %}
  {% set altered = {} if found.fits else merge_history.align_columns(table, snapshot, found) %}
  {% do merge_history.register(table, snapshot, found) %}
  {% do merge_history.load(table, snapshot, options, altered.renews_all) %}

  {% if options.dry_run %}
    {% do merge_history.run_sql('rollback') %}
    {% do adapter.commit() %}
    {{ return({'relations': []}) }}
  {% elif altered or post_hooks or model.config.grants or model.config.persist_docs %}
    {% do merge_history.finish(table, existing, altered.dropped_views) %}
  {% else %}
    {% do adapter.commit() %}
  {% endif %}
  {{ return({'relations': [table]}) }}
{% endmaterialization %}


{% macro run_pre_hooks(dry_run) %}
  {% if pre_hooks | rejectattr('transaction') | list and not dry_run %}
    {% do run_hooks(pre_hooks, inside_transaction=false) %}
    {# They end the transaction behind the driver's back, which then begins no other. #}
    {% do merge_history.run_sql('begin') %}
  {% endif %}
  {% do run_hooks(pre_hooks, inside_transaction=true) %}
  {% if dry_run %}
    {# A hook may have committed, and what follows must not. #}
    {% do merge_history.run_sql('begin') %}
  {% endif %}
  {% if config.get('sql_header') %}
    {% do merge_history.run_sql(config.get('sql_header')) %}
  {% endif %}
{% endmacro %}


{# What follows the load, with the commit. A new table counts as altered, so it always gets here. #}
{% macro finish(table, existing, dropped_views) %}
  {% do apply_grants(table, config.get('grants'), should_revoke=existing) %}
  {% do persist_docs(table, model) %}
  {% if not existing %}
    {% do create_indexes(table) %}
  {% endif %}
  {% do run_hooks(post_hooks, inside_transaction=true) %}
  {% do adapter.commit() %}
  {% for view in dropped_views %}
    {% do adapter.cache_dropped(view) %}
  {% endfor %}
  {% do run_hooks(post_hooks, inside_transaction=false) %}
{% endmacro %}
