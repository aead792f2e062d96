-- Each key has {{versions}} versions, oldest first. Version v holds revision r = 100 * v, and starts r seconds into 2020.
CREATE TABLE target (
    {{definitions}},
    valid_from timestamptz NOT NULL DEFAULT now(), valid_to timestamptz, is_current boolean NOT NULL DEFAULT true,
    run_id bigint DEFAULT 0, closed_run_id bigint
) {{partitioning}};

INSERT INTO target
SELECT {{values}},
       {{epoch}} + r * interval '1 s', CASE WHEN r < {{revision}} THEN {{epoch}} + (r + 100) * interval '1 s' END,
       r = {{revision}}, 0, CASE WHEN r < {{revision}} THEN 0 END
FROM (SELECT i % {{keys}} + 1 AS n, i / {{keys}} * 100 AS r
      FROM (SELECT generate_series(0, {{keys}}::bigint * {{versions}} - 1) AS i) numbers OFFSET 0) versions;

SELECT merge_history.register('target', key => string_to_array('{{key}}', ', '){{register_options}});
