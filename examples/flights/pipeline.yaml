# Three airports feed one table. Each owns its rows, so a rerun replaces them and no others.
#
#   bin/sluice run examples/flights
#   bin/sluice sql examples/flights "SELECT * FROM daily_summary ORDER BY date, origin LIMIT 6"
name: flights

variables:
  # January 2013. Pass --var data=DIR to read another folder with the same file names.
  data: data
  flight_columns: >-
    year INT, month INT, day INT, dep_time INT, sched_dep_time INT, dep_delay INT,
    arr_time INT, sched_arr_time INT, arr_delay INT, carrier STRING, flight INT,
    tailnum STRING, origin STRING, dest STRING, air_time INT, distance INT,
    hour INT, minute INT, time_hour TIMESTAMP
  # Quarantined rows go to the table flights_quarantine, with the names of the rules they broke.
  flight_rules:
    - name: departed
      expr: dep_time IS NOT NULL
      action: quarantine
    - name: plausible_arrival
      expr: arr_delay < 600
      action: quarantine
    - name: on_time
      expr: dep_delay <= 120
      action: warn

nodes:
  - name: ewr
    source:
      path: ${vars.data}/flights_EWR.csv.gz
      format: csv
      schema: ${vars.flight_columns}
    expectations: ${vars.flight_rules}
    sinks:
      - table_name: flights
        shared: {writer_id: ewr}

  - name: jfk
    source:
      path: ${vars.data}/flights_JFK.csv.gz
      format: csv
      schema: ${vars.flight_columns}
    expectations: ${vars.flight_rules}
    sinks:
      - table_name: flights
        shared: {writer_id: jfk}

  - name: lga
    source:
      path: ${vars.data}/flights_LGA.csv.gz
      format: csv
      schema: ${vars.flight_columns}
    expectations: ${vars.flight_rules}
    sinks:
      - table_name: flights
        shared: {writer_id: lga}

  - name: airlines
    source:
      path: ${vars.data}/airlines.csv
      format: csv
    sinks:
      - table_name: airlines

  # Reading the table gives every airport's rows, and makes this node wait for all three.
  - name: airline_flights
    source:
      table_name: flights
    transformer:
      nodes:
        - expr: |
            SELECT make_date(f.year, f.month, f.day) AS date, f.origin, f.dest,
                   a.name AS airline, f.flight, f.dep_delay, f.arr_delay, f.distance
            FROM {df} f
            LEFT JOIN {nodes.airlines} a ON f.carrier = a.carrier
    sinks:
      - table_name: airline_flights

  - name: daily_summary
    source:
      node_name: airline_flights
    transformer:
      nodes:
        - expr: |
            SELECT date, origin, count(*) AS flights, count(DISTINCT airline) AS airlines,
                   sum(distance) AS miles, round(avg(arr_delay), 1) AS mean_arr_delay
            FROM {df}
            GROUP BY date, origin
    sinks:
      - table_name: daily_summary
