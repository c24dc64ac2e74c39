# yaml-language-server: $schema=./pipeline.schema.json
name: starter

nodes:
  # A stream: each run reads only the files that are new in the folder.
  - name: orders
    source:
      path: landing/orders
      format: csv
      as_stream: true
      schema: order_id INT, product STRING, quantity INT, price DECIMAL(8, 2)
    transformer:
      nodes:
        - expr: SELECT *, quantity * price AS amount FROM {df}
    # A row that breaks one of these goes to the table orders_quarantine instead.
    expectations:
      - name: has_product
        expr: product IS NOT NULL
        action: quarantine
      - name: sane_quantity
        expr: quantity BETWEEN 1 AND 100
        action: quarantine
    sinks:
      - table_name: orders

  # A batch: each run computes it again from the whole table.
  - name: sales
    transformer:
      nodes:
        - expr: |
            SELECT product, count(*) AS orders, sum(amount) AS revenue
            FROM orders
            GROUP BY product
    sinks:
      - table_name: sales
