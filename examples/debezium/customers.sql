-- Debezium's change events, as a sink connector saves them, become the history of a table.
--
--   bin/sluice run examples/debezium
--   cp examples/debezium/later/* examples/debezium/landing/
--   bin/sluice run examples/debezium
--   bin/sluice sql examples/debezium "SELECT * FROM customers ORDER BY id, __START_AT"

-- The first files have only inserts, so "before" is null in them and shows no type. The hints let
-- the view name its key already; its other fields come with the first update.
CREATE OR REFRESH STREAMING TABLE raw_changes
AS SELECT * FROM STREAM read_files(
  'landing',
  format => 'json',
  schemaHints => 'before.id BIGINT, payload.before.id BIGINT'
);

-- The eu connector writes bare events. The us one has schemas.enable=true, which puts each in a
-- "payload". A tombstone, the null line after a delete, has no "op" in either.
CREATE TEMPORARY VIEW changes
AS SELECT
  coalesce(after.id, before.id, payload.after.id, payload.before.id) AS id,
  coalesce(after.name, payload.after.name) AS name,
  coalesce(after.city, payload.after.city) AS city,
  coalesce(after.credit, payload.after.credit) AS credit,
  coalesce(op, payload.op) AS op,
  coalesce(source.lsn, payload.source.lsn) AS lsn
FROM STREAM(raw_changes)
WHERE coalesce(op, payload.op) IS NOT NULL;

-- No customer has a credit at first, so the table gets that column with the second delivery.
CREATE OR REFRESH STREAMING TABLE customers;

CREATE FLOW customer_history AS AUTO CDC INTO customers
FROM STREAM(changes)
KEYS (id)
APPLY AS DELETE WHEN op = 'd'
SEQUENCE BY lsn
COLUMNS * EXCEPT (op, lsn)
STORED AS SCD TYPE 2;
