-- The extension's objects, without their OIDs.
CREATE TEMPORARY VIEW member AS
SELECT classid, objid, pg_describe_object(classid, objid, 0) AS name
FROM pg_depend WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'merge_history');
CREATE TEMPORARY VIEW relation AS SELECT * FROM pg_class WHERE relnamespace = 'merge_history'::regnamespace;

SELECT extversion, extconfig::regclass[], extcondition FROM pg_extension WHERE extname = 'merge_history';
SELECT name FROM member ORDER BY 1;
SELECT name, objsubid, description FROM member JOIN pg_description ON (classoid, objoid) = (classid, objid) ORDER BY 1, 2;
SELECT name, objsubid, initprivs FROM member JOIN pg_init_privs ON (classoid, objoid) = (classid, objid) ORDER BY 1, 2;
SELECT DISTINCT name, deptype, pg_describe_object(refclassid, refobjid, refobjsubid)
FROM member JOIN pg_depend USING (classid, objid) ORDER BY 1, 2, 3;

SELECT pg_get_functiondef(oid), pronargs, pronargdefaults, proargmodes, proargnames, proacl
FROM pg_proc WHERE pronamespace = 'merge_history'::regnamespace ORDER BY 1;
SELECT relname, relkind, (SELECT amname FROM pg_am WHERE oid = relam), relacl, reloptions, reltoastrelid <> 0,
       pg_get_viewdef(oid), pg_get_indexdef(oid)
FROM relation ORDER BY 1;
SELECT relname, attnum, attname, format_type(atttypid, atttypmod), attnotnull, atthasdef, attndims, attstorage, attacl
FROM relation JOIN pg_attribute ON attrelid = oid WHERE attnum > 0 ORDER BY 1, 2;
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'merge_history'::regnamespace ORDER BY 1;
SELECT evtname, evtevent, evtfoid::regproc, evtenabled, evttags FROM pg_event_trigger ORDER BY 1;
