-- Joins the `pieces` that are equal and touch, and inserts them as versions.
INSERT INTO target
SELECT {{columns}}, lower(period), upper(period), upper_inf(period), $call, CASE WHEN NOT upper_inf(period) THEN $call END
FROM (SELECT {{columns}}, unnest(range_agg(period)) AS period FROM pieces GROUP BY {{columns}}) versions
