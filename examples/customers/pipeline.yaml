# Change events become the history of each customer, and a table of their current rows.
# The second file's first two events are late. Either order of the files gives the same tables.
#
#   bin/sluice run examples/customers
#   bin/sluice run examples/customers --var batch=2
#   bin/sluice sql examples/customers "SELECT * FROM history ORDER BY id, valid_from"
name: customers

variables:
  batch: 1
  # A delete has no name, and is judged only by the rules on its key and sequence.
  rules:
    - name: named
      expr: name IS NOT NULL
      action: drop

nodes:
  - name: changes
    source:
      path: data/changes_${vars.batch}.csv
      format: csv
      schema: id INT, name STRING, city STRING, operation STRING, changed_on DATE

  - name: history
    source: {node_name: changes}
    expectations: ${vars.rules}
    sinks:
      - table_name: customer_history
        merge_cdc_options:
          primary_keys: [id]
          order_by: changed_on
          scd_type: 2
          delete_where: operation = 'delete'
          exclude_columns: [operation, changed_on]
          start_at_column_name: valid_from
          end_at_column_name: valid_to

  - name: latest
    source: {node_name: changes}
    expectations: ${vars.rules}
    sinks:
      - table_name: customers
        merge_cdc_options:
          primary_keys: [id]
          order_by: changed_on
          delete_where: operation = 'delete'
          exclude_columns: [operation]
