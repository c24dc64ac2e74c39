USE CATALOG main;
USE SCHEMA shop;
SET spark.sql.ansi.enabled = false;
SET source = 'raw';
CREATE OR REFRESH STREAMING TABLE events (
  id INT NOT NULL COMMENT 'The ' 'key' PRIMARY KEY,
  box STRUCT<w: INT, tags: ARRAY<STRING>>,
  day DATE GENERATED ALWAYS AS (CAST(at AS DATE)),
  CONSTRAINT has_id EXPECT (id > 0) ON VIOLATION DROP ROW)
PARTITIONED BY (day) TBLPROPERTIES (quality = 'a' || 'b', 'pipelines.x' = true);
CREATE FLOW from_files AS INSERT INTO events BY NAME
SELECT * FROM cloud_files('in/${source}', "json", map("cloudFiles.inferColumnTypes", "true"));
CREATE FLOW from_topic COMMENT r'\d' AS INSERT ONCE INTO events BY NAME
SELECT * FROM STREAM(read_kafka(bootstrapServers => 'broker.invalid:1', subscribe => 't',
  `kafka.sasl.jaas.config` => concat('a.Module required password="', secret('vault', 'key'), '";')));
/* A /* nested */ comment */
CREATE TEMPORARY VIEW recent (id, n) AS
SELECT LIVE.events.id, count(*) FROM STREAM(LIVE.events) WITH (skipChangeCommits)
WATERMARK at DELAY OF INTERVAL 1 MINUTE GROUP BY 1;
CREATE PRIVATE STREAMING TABLE history CLUSTER BY (id) SCHEDULE EVERY 1 HOUR;
APPLY CHANGES INTO history FROM STREAM recent KEYS (id) WHERE n > 0 IGNORE NULL UPDATES
SEQUENCE BY STRUCT(n, id) COLUMNS * EXCEPT (n) STORED AS SCD TYPE 2 TRACK HISTORY ON (id);
CREATE MATERIALIZED VIEW joined LOCATION 'out/joined' AS
WITH events AS (SELECT * FROM other.events VERSION AS OF 1)
SELECT a.t.id FROM a.t JOIN b.t ON a.t.id = b.t.id, events, LIVE.events e, csv.`in/x`;
CREATE VIEW shown AS TABLE events;
