-- Rebuilds the versions that touch the period, for the keys in `diff`. Unlike load, it keeps nothing that it replaces.
removed AS (
    DELETE FROM target t USING diff d
    WHERE t.id = d.id AND valid_from <= {{until}} AND (valid_to IS NULL OR valid_to >= {{from}}) RETURNING t.*
), pieces AS (
    SELECT {{columns}}, multirange(tstzrange(valid_from, valid_to)) - multirange(tstzrange({{from}}, {{until}})) AS period
    FROM removed
    UNION ALL
    SELECT {{columns}}, multirange(tstzrange({{from}}, {{until}})) FROM diff WHERE in_source
)
{{parts/insert-periods}}
