INSERT INTO target AS t SELECT * FROM {{source}} s ORDER BY {{key}}
ON CONFLICT ({{key}}) DO UPDATE SET ({{data}}) = ({{excluded.data}})
WHERE ({{excluded.data}}) IS DISTINCT FROM ({{t.data}});
