# Shops drop orders into a folder, each saved in its own way. A run reads only the new files.
#
#   bin/sluice run examples/landing
#   bin/sluice sql examples/landing "SELECT * FROM orders_quarantine"
#
# A later file has one more column, which the table gains in the same run:
#
#   cp examples/landing/later/paris.csv examples/landing/inbox/orders
#   bin/sluice run examples/landing
#   bin/sluice sql examples/landing "SELECT * FROM orders ORDER BY order"
name: landing

nodes:
  - name: orders
    source:
      path: inbox/orders
      format: csv
      as_stream: true
      reader_kwargs:
        # Other columns stay text. The header's "Unit Price (EUR)" becomes Unit_Price_EUR.
        schemaHints: qty INT, Unit_Price_EUR DECIMAL(9, 2)
    transformer:
      nodes:
        - expr: SELECT *, _metadata.file_name AS file FROM {df}
    expectations:
      # One order has the quantity "two".
      - name: all_values_fit
        expr: _rescued_data IS NULL
        action: quarantine
    sinks:
      - table_name: orders

  - name: revenue
    source: {node_name: orders}
    transformer:
      nodes:
        - expr: SELECT file, sum(qty * Unit_Price_EUR) AS eur FROM {df} GROUP BY file
    sinks:
      - table_name: revenue
