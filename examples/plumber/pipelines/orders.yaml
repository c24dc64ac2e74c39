pipeline: intake
flowgroup: orders
presets: [shop_tables]
use_template: landing
template_parameters: {entity: orders}

actions:
  - name: write_raw_orders
    type: write
    source: v_landed_orders
    write_target: {type: streaming_table, table: raw_orders, comment: Orders as they arrive}

  - name: price_orders
    type: transform
    transform_type: sql
    source: raw_orders
    sql: |
      SELECT order_id, customer_id, product, quantity, price, quantity * price AS amount, ordered_on
      FROM stream(${catalog}.${schema}.raw_orders)
    target: v_priced_orders

  - name: check_orders
    type: transform
    transform_type: data_quality
    source: v_priced_orders
    expectations_file: expectations/orders.yaml
    target: v_checked_orders

  - name: write_orders
    type: write
    source: v_checked_orders
    write_target: {type: streaming_table, table: orders}

  - name: one_row_each
    type: test
    test_type: uniqueness
    source: ${catalog}.${schema}.orders
    columns: [order_id]
