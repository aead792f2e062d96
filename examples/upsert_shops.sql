-- The table that upsert_shops.cpp loads.
CREATE EXTENSION IF NOT EXISTS merge_history;

CREATE TABLE shops (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    shopid    bigint NOT NULL UNIQUE,
    name      text NOT NULL DEFAULT 'unnamed',
    city      text,
    rating    numeric(2, 1),
    opened    date NOT NULL DEFAULT current_date,
    viewtotal bigint NOT NULL DEFAULT 0
);

SELECT merge_history.register('shops', key => '{shopid}', history => false);
