{% materialization snapshot, adapter='postgres' %}
  {{ return(merge_history.materialization_snapshot_postgres()) }}
{% endmaterialization %}
