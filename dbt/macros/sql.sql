{% macro quote(name) %}
  {{ return('"' ~ name.replace('"', '""') ~ '"') }}
{% endmacro %}


{# Dollar quotes leave a query readable in target/run. #}
{% macro literal(value) %}
  {% set mark = '$q' ~ local_md5(value) ~ '$' if '$' in value | string else '$$' %}
  {{ return(mark ~ value ~ mark) }}
{% endmacro %}


{# The name that PostgreSQL reads in this SQL, or none if it is more than a name. #}
{% macro stored_name(expression) %}
  {% set name = modules.re.fullmatch('([^\\W\\d][\\w$]*)|"((?:[^"]|"")+)"', expression | trim) %}
  {% if not name %}
    {{ return(none) }}
  {% endif %}
  {{ return(name[1].encode().lower().decode() if name[1] else name[2].replace('""', '"')) }}
{% endmacro %}


{# Runs statements in the snapshot's transaction. If the last one selects a JSON value, returns it. #}
{% macro run_sql(statements, fetch=false) %}
  {% set response, rows = adapter.execute(statements, auto_begin=true, fetch=fetch) %}
  {{ return(fromjson(rows[0][0]) if fetch else none) }}
{% endmacro %}
