({{s.key}}) = ({{t.key}})
