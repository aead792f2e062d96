{# A query for the views that use a column, and so keep its type from being changed. #}
{% macro views_on(table, column) %}
  select * from pg_class where relkind in ('v', 'm') and oid in (
    select r.ev_class
    from pg_attribute a
    join pg_depend d on (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
    join pg_rewrite r on (d.classid, d.objid) = ('pg_rewrite'::regclass, r.oid)
    where a.attrelid = {{ merge_history.literal(table.render()) }}::regclass
      and a.attname = {{ merge_history.literal(column) }})
{% endmacro %}


{# Widens in place, which keeps indexes. The views on a column must go first, as under dbt's own; returns them. #}
{% macro widen_columns(table, names, source) %}
  {% set dropped = [] %}
  {% for name in names %}
    {% set views %}
      select coalesce(json_agg(json_build_array(n.nspname, v.relname, v.relkind)), '[]')::text
      from ({{ merge_history.views_on(table, name) }}) v join pg_namespace n on n.oid = v.relnamespace
    {% endset %}
    {% for schema, view, kind in merge_history.run_sql(views, fetch=true) %}
      {% set quoted = merge_history.quote(schema) ~ '.' ~ merge_history.quote(view) %}
      {% do log('Dropping view ' ~ quoted ~ ' to widen column ' ~ name ~ ' of ' ~ table, info=true) %}
      {% do merge_history.run_sql('drop ' ~ ('materialized ' if kind == 'm' else '')
                                  ~ 'view if exists ' ~ quoted ~ ' cascade') %}
      {% do dropped.append(api.Relation.create(table.database, schema, view)) %}
    {% endfor %}
    {# character(n) would pad the stored values. #}
    {% set type = modules.re.sub('^character\\(', 'character varying(', source[name]) %}
    {% do merge_history.run_sql('alter table ' ~ table ~ ' alter ' ~ merge_history.quote(name) ~ ' type ' ~ type) %}
  {% endfor %}
  {{ return(dropped) }}
{% endmacro %}


{# Both ends need one type, but dbt's end lacks the start's precision, and follows dbt_valid_to_current. #}
{% macro align_period(table, valid_from, valid_to, types) %}
  {% set start, end = types[valid_from].replace('(6)', ''), types[valid_to].replace('(6)', '') %}
  {% if not (start.startswith(('date', 'timestamp')) and end.startswith(('date', 'timestamp'))) %}
    {% do exceptions.raise_compiler_error(
      'merge_history needs dates or timestamps in ' ~ valid_from ~ ' and ' ~ valid_to ~ ', not ' ~ start
      ~ '. Convert updated_at, or set merge_history: false in this snapshot\'s meta.') %}
  {% endif %}
  {% set widest = 'timestamp with time zone' if 'with time zone' in start ~ end else 'timestamp without time zone' %}
  {% for column, type in ((valid_from, start), (valid_to, end)) if start != end and type != widest %}
    {% do merge_history.retype_under_views(table, column, widest) %}
  {% endfor %}
{% endmacro %}


{# dbt's own would drop no view here. Each lets go of the table for a moment, and comes back with its old types. #}
{% macro retype_under_views(table, column, type) %}
  {% set body %}
    declare
      shown record;
      restorations text[] := '{}';
      restoration text;
    begin
      for shown in
        select format('create or replace view %s %s as select ', v.oid::regclass,
                      'with (' || array_to_string(v.reloptions, ', ') || ')') as head,
               rtrim(pg_get_viewdef(v.oid), ';') as query, columns.*
        from ({{ merge_history.views_on(table, column) }}) v, lateral (
          select string_agg(format('null::%s as %I', typed, attname), ', ' order by attnum) as nulls,
                 string_agg(format('%I::%s as %1$I', attname, typed), ', ' order by attnum) as casts
          from pg_attribute,
               concat(format_type(atttypid, atttypmod), ' collate ' || nullif(attcollation, 0)::regcollation) as typed
          where attrelid = v.oid and attnum > 0) as columns
        where v.relkind = 'v'
      loop
        restorations := restorations || (shown.head || shown.casts || ' from (' || shown.query || ') as original');
        execute shown.head || shown.nulls;
      end loop;
      alter table {{ table }} alter {{ column }} type {{ type }};
      foreach restoration in array restorations loop
        execute restoration;
      end loop;
    end
  {% endset %}
  {% do merge_history.run_sql('do ' ~ merge_history.literal(body)) %}
{% endmacro %}
