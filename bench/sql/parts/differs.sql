({{s.data}}) IS DISTINCT FROM ({{t.data}})
