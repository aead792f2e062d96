-- What the pages take for granted outside their own database.
SET client_min_messages = warning;
DROP ROLE IF EXISTS loader;
CREATE ROLE loader;

DROP DATABASE IF EXISTS crm;
CREATE DATABASE crm;
DROP ROLE IF EXISTS reader;
CREATE ROLE reader LOGIN;

\connect crm
CREATE TABLE contact (id int, name text, city text, joined date);
INSERT INTO contact VALUES (1, 'Ada', 'Turin', '2021-05-04'), (3, 'Edsger', 'Austin', '2023-11-30');
GRANT SELECT ON contact TO reader;
