MERGE INTO target t USING {{source}} s ON {{parts/same-key}}
WHEN MATCHED AND {{parts/differs}} THEN UPDATE SET ({{data}}) = ({{s.data}})
WHEN NOT MATCHED THEN INSERT ({{columns}}) VALUES ({{s.columns}});
