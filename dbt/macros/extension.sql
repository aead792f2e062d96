{# Registers the table, unless it is registered just so: registering reads all of it. Other stored settings stay. #}
{% macro register(table, snapshot, found) %}
  {% set statement %}
    select merge_history.register(given.target, replace => true,
      key => given.key, valid_from_column => dbt_valid_from, valid_to_column => dbt_valid_to,
      open_end => given.open_end, order_column => given.order_column, dated_by => given.dated_by,
      tombstone_column => given.tombstone_column, regenerate => lists.regenerate, untracked => lists.untracked,
      run_column => coalesce(stored.run_column, given.run_column),
      closed_run_column => coalesce(stored.closed_run_column, given.closed_run_column),
      time_zone => stored.time_zone, version_column => stored.version_column, current_column => stored.current_column,
      first_valid_from => stored.first_valid_from, overwrite => stored.overwrite, overwrite_all => stored.overwrite_all,
      tiebreak_column => stored.tiebreak_column, inferred_column => stored.inferred_column,
      end_offset => coalesce(stored.end_offset, '0'))
    from jsonb_to_record({{ merge_history.literal(tojson(
      dict(snapshot, target=table.render(), source=found.source | list, open_end=found.open_end))) }}) as given (
      target regclass, source text[], key text[], check_cols jsonb, open_end text, order_column text, dated_by text,
      tombstone_column text, run_column text, closed_run_column text,
      dbt_valid_from text, dbt_valid_to text, dbt_updated_at text)
    left join merge_history.tables stored using (target)
    cross join lateral (
      {# Of the data that is not compared, what the source lacks takes its default, as in dbt's INSERT. #}
      select array_agg(name order by attnum) filter (where name = dbt_updated_at or atthasdef and not supplied)
               as regenerate,
             array_agg(name order by attnum) filter (where supplied or not atthasdef) as untracked
      from pg_attribute, cast(attname as text) as name, coalesce(name = any (source)) as supplied
      where attrelid = given.target and attnum > 0 and not attisdropped and attgenerated = '' and attidentity = ''
        and (name = any (given.key || stored.overwrite || stored.overwrite_all || array[
               dbt_valid_from, dbt_valid_to, given.order_column, given.tombstone_column, given.run_column,
               given.closed_run_column, stored.run_column, stored.closed_run_column, stored.version_column,
               stored.current_column, stored.tiebreak_column, stored.inferred_column])
             or supplied and name <> dbt_updated_at and (check_cols = '"all"' or check_cols ? name)) is not true
    ) as lists
    where (given.key, dbt_valid_from, dbt_valid_to, given.open_end, given.order_column, given.dated_by,
           given.tombstone_column, lists.regenerate, lists.untracked, coalesce(stored.run_column, given.run_column))
      is distinct from
          (stored.key, valid_from_column, valid_to_column, stored.open_end, stored.order_column, stored.dated_by,
           stored.tombstone_column, nullif(stored.regenerate, '{}'), nullif(stored.untracked, '{}'), stored.run_column)
  {% endset %}
  {% do merge_history.run_sql(statement) %}
{% endmacro %}


{# Makes the run, and gives dbt its counts. With `renews_all`, every key of the source gets a version. #}
{% macro load(table, snapshot, options, renews_all) %}
  {% set target = merge_history.literal(table.render()) %}
  {% set source = 'select *, md5(gen_random_uuid()::text) as ' ~ snapshot.dbt_scd_id
                  ~ ' from (' ~ snapshot.source ~ ') as renewed' if renews_all else snapshot.source %}
  {# --empty and --sample cut the source short; what they leave out is not gone. #}
  {% set expires = snapshot.hard_deletes != 'ignore'
                   and not (invocation_args_dict.empty or invocation_args_dict.sample) %}
  {# A project may redefine dbt's time. The usual one is local, and now() also knows which of a repeated hour it is. #}
  {% set time = 'coalesce(nullif(' ~ snapshot_get_time() | trim ~ ', localtimestamp)::timestamptz, now())' %}

  {% set statements -%}
select set_config('dbt.snapshot_time', {{ time }}::text, true), set_config('dbt.snapshot_zone', time_zone, true)
from merge_history.tables where target = {{ target }}::regclass;

call merge_history.load({{ target }}, {{ merge_history.literal(source) }},
  missing => {% if not expires %}'keep'{% else %}'expire'
  {%- if options.max_missing is not none %}, max_missing => {{ merge_history.literal(options.max_missing) }}{% endif %}
  {%- endif %},
  absent_columns => 'null', effective_at => {{ time }},
  dry_run => {{ options.dry_run }}, label => 'dbt {{ invocation_id }}')
  {%- endset %}
  {% do write(statements) %}
  {% set counts = merge_history.run_sql(statements, fetch=true) %}

  {% set message = ('dry run: ' if options.dry_run)
                   ~ '%(inserted)d inserted, %(updated)d updated, %(expired)d expired' % counts
                   ~ (', %(stale)d stale' % counts if counts.stale) %}
  {# Like dbt's own, it counts the rows that the table gained. #}
  {% set added = counts.inserted + counts.updated + (counts.expired if snapshot.tombstone_column else 0) %}
  {% do store_raw_result('main', message, 'INSERT', 0 if options.dry_run else added) %}
{% endmacro %}
