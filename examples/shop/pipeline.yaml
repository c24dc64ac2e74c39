# A little shop: landing files, expectations, a table of change events, and a summary.
# examples/dlt and examples/plumber are the same pipeline in DLT SQL and for Lakehouse Plumber.
#
#   bin/sluice run examples/shop --include-tests
#   bin/sluice sql examples/shop "SELECT * FROM sales_by_city ORDER BY city"
name: shop

variables:
  landing: landing

nodes:
  - name: raw_orders
    source:
      path: ${vars.landing}/orders
      format: csv
      as_stream: true
      schema: order_id INT, customer_id INT, product STRING, quantity INT, price DECIMAL(8, 2), ordered_on DATE
    sinks:
      - table_name: raw_orders
        metadata: {comment: Orders as they arrive}

  - name: orders
    source: {node_name: raw_orders, as_stream: true}
    transformer:
      nodes:
        - expr: |
            SELECT order_id, customer_id, product, quantity, price, quantity * price AS amount, ordered_on
            FROM {df}
    expectations:
      - {name: has_id, expr: order_id IS NOT NULL, action: fail}
      - {name: has_items, expr: quantity > 0, action: drop}
      - {name: is_paid, expr: price > 0}
    sinks:
      - table_name: orders
    tests:
      - {name: one_row_each, type: uniqueness, columns: [order_id]}

  # Bo's move to Ghent arrives after the later move to Turin, and changes nothing.
  - name: customers
    source:
      path: ${vars.landing}/customers
      format: jsonl
      as_stream: true
      schema: customer_id INT, name STRING, city STRING, operation STRING, change_number INT
    sinks:
      - table_name: customers
        merge_cdc_options:
          primary_keys: [customer_id]
          order_by: change_number
          delete_where: operation = 'delete'
          exclude_columns: [operation, change_number]

  - name: sales_by_city
    transformer:
      nodes:
        - expr: |
            SELECT c.city, count(*) AS orders, sum(o.amount) AS revenue
            FROM orders o JOIN customers c ON o.customer_id = c.customer_id
            GROUP BY c.city
    sinks:
      - table_name: sales_by_city
