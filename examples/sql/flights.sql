-- Three airports feed one table, each as a writer of its own. Nothing is configured:
--
--   spark-sql --jars <Sluice's and Delta's jars> -d data=examples/flights/data -f examples/sql/flights.sql
--
-- The tables are folders in spark-warehouse/nyc. A second run gives the same rows.

CREATE TABLE IF NOT EXISTS pipeline.nyc.flights (
  date DATE NOT NULL,
  origin STRING,
  carrier STRING,
  flight INT,
  dep_time INT COMMENT 'Local time as hhmm; NULL if the flight was cancelled',
  dep_delay INT
)
COMMENT 'Departures from New York'
TBLPROPERTIES (
  'shared' = 'true',
  'expect_or_quarantine.departed' = 'dep_time IS NOT NULL',
  'expect.on_time' = 'dep_delay <= 120'
);

CREATE TEMPORARY VIEW files USING csv
OPTIONS (path '${data}/flights_*.csv.gz', header true, inferSchema true);

CREATE TEMPORARY VIEW landing AS
SELECT make_date(year, month, day) AS date, origin, carrier, flight, dep_time, dep_delay FROM files;

-- An overwrite replaces its writer's rows and rejects, and no others.
INSERT OVERWRITE pipeline.nyc.flights WITH ('shared.writer_id' = 'ewr')
SELECT * FROM landing WHERE origin = 'EWR';

INSERT OVERWRITE pipeline.nyc.flights WITH ('shared.writer_id' = 'lga')
SELECT * FROM landing WHERE origin = 'LGA';

-- Or the session names the writer.
SET spark.pipeline.writer_id=jfk;
INSERT OVERWRITE pipeline.nyc.flights SELECT * FROM landing WHERE origin = 'JFK';
SET spark.pipeline.last_result;

-- Only JFK's flights of that day go.
DELETE FROM pipeline.nyc.flights WHERE date = DATE'2013-01-31';

CREATE OR REPLACE TABLE pipeline.nyc.daily AS
SELECT date, origin, count(*) AS flights, round(avg(dep_delay), 1) AS mean_delay
FROM pipeline.nyc.flights
GROUP BY date, origin;

SELECT origin, _failed_expectations, count(*) FROM pipeline.nyc.flights_quarantine
GROUP BY ALL ORDER BY origin;

CALL pipeline.system.writers('nyc.flights');
