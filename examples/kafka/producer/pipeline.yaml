# Stands in for the system whose changes ../pipeline.yaml takes: it sends each row of the customers
# example to Kafka as JSON. The changes of --var batch=2 include late ones.
name: customer_feed

variables:
  brokers: 127.0.0.1:9092
  batch: 1

nodes:
  - name: changes
    source:
      path: ../../customers/data/changes_${vars.batch}.csv
      format: csv
      schema: id INT, name STRING, city STRING, operation STRING, changed_on DATE
    sinks:
      - format: kafka
        kafka.bootstrap.servers: ${vars.brokers}
        topic: customer-changes
        key_columns: [id]
