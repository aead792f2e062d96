{#
  The columns that stand for an expression in unique_key. If it only strings columns and constants together, such as
  id || '-' || region, they are those columns. Its shape, with "c" for a column and "k" for a constant, then folds
  to "c".
#}
{% macro key_columns(expression, snapshot) %}
  {% set keywords = ['as', 'cast', 'coalesce', 'concat', 'concat_ws', 'md5', 'text', 'varchar'] %}
  {% set columns, tokens = [], [] %}
  {% for token in modules.re.findall('\'(?:[^\']|\'\')*\'|"(?:[^"]|"")+"|[\\w$]+|\\S', expression) %}
    {% set name = merge_history.stored_name(token) %}
    {% if name and token | lower not in keywords %}
      {% do columns.append(name) %}
      {% do tokens.append('c') %}
    {% else %}
      {% do tokens.append('k' if token.startswith("'") else token | upper) %}
    {% endif %}
  {% endfor %}

  {% set still_the_columns = [
    '[ck]::(TEXT|VARCHAR)(?!\\()', 'CAST\\([ck]AS(TEXT|VARCHAR)\\)', '[ck]\\|\\|[ck]', 'COALESCE\\(c,k\\)',
    '(?<![A-Z5])(MD5)?\\([ck]\\)', 'CONCAT(_WS)?\\([ck](,[ck])*\\)'] | join('|') %}
  {% set shape = namespace(text=tokens | join) %}
  {% for _ in tokens %}
    {% set shape.text = modules.re.sub(still_the_columns, 'c', shape.text) %}
  {% endfor %}
  {{ return(columns if shape.text == 'c' else [merge_history.column_for(expression, snapshot)]) }}
{% endmacro %}


{# The column that this names, or else a derived one. Another expression gets another column. #}
{% macro column_for(expression, snapshot) %}
  {% set name = merge_history.stored_name(expression) %}
  {% if not name %}
    {% set name = 'merge_history_' ~ local_md5(expression | trim)[:8] %}
    {% do snapshot.derived.update({name: expression}) %}
  {% endif %}
  {{ return(name) }}
{% endmacro %}


{# The order column cannot also be part of the key; then it is a derived copy. #}
{% macro time_column(updated_at, snapshot) %}
  {% set in_key = merge_history.stored_name(updated_at) in snapshot.key %}
  {{ return(merge_history.column_for('(' ~ updated_at ~ ')' if in_key else updated_at, snapshot)) }}
{% endmacro %}


{# Fills a new derived column in the stored rows, and in those that dbt's own snapshot may add one day. #}
{% macro fill_derived_column(table, name, expression) %}
  {% set function = table.incorporate(path={'identifier': name ~ '_' ~ local_md5(table.identifier)[:8]}) %}
  {% set body %}
    #variable_conflict use_column
    begin
      new.{{ name }} := coalesce(new.{{ name }}, (select {{ expression }} from (select new.*) as snapshot_query));
      return new;
    end
  {% endset %}
  {% set statements %}
    update {{ table }} set {{ name }} = {{ expression }};
    create or replace function {{ function }}() returns trigger language plpgsql as {{ merge_history.literal(body) }};
    create or replace trigger {{ name }} before insert on {{ table }}
      for each row execute function {{ function }}()
  {% endset %}
  {% do merge_history.run_sql(statements) %}
{% endmacro %}
