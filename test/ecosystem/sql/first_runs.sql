\ir everyday_runs.sql
\ir keeping_runs.sql
