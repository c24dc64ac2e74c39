# Change events from Kafka become the history of each customer. Each run takes the new ones.
#
#   examples/kafka/broker                                    # in another terminal
#   bin/sluice run examples/kafka/producer                   # sends sample changes
#   bin/sluice run examples/kafka
#   bin/sluice run examples/kafka/producer --var batch=2     # more, two of them late
#   bin/sluice run examples/kafka
#   bin/sluice sql examples/kafka "SELECT * FROM history ORDER BY id, valid_from"
name: kafka_customers

variables:
  brokers: 127.0.0.1:9092

nodes:
  - name: history
    source:
      format: kafka
      as_stream: true
      reader_kwargs:
        kafka.bootstrap.servers: ${vars.brokers}
        subscribe: customer-changes
    transformer:
      nodes:
        - expr: |
            SELECT change.*, message
            FROM (
              SELECT
                CAST(value AS STRING) AS message,
                from_json(CAST(value AS STRING),
                  'id INT, name STRING, city STRING, operation STRING, changed_on DATE') AS change
              FROM {df})
    # A message that does not parse is kept, with its text, instead of stopping the stream.
    expectations:
      - name: readable
        expr: id IS NOT NULL AND changed_on IS NOT NULL
        action: quarantine
    sinks:
      - table_name: customer_history
        merge_cdc_options:
          primary_keys: [id]
          order_by: changed_on
          scd_type: 2
          delete_where: operation = 'delete'
          exclude_columns: [operation, changed_on, message]
          start_at_column_name: valid_from
          end_at_column_name: valid_to
