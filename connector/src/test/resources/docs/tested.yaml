name: shop
nodes:
  - name: orders
    source: {table_name: landed}
    expectations: [{name: sane_quantity, expr: quantity <= 100, action: quarantine}]
    sinks: [{table_name: orders}]
  - name: history
    source: {table_name: changes, as_stream: true}
    sinks:
      - table_name: history
        merge_cdc_options: {primary_keys: [id], order_by: at, scd_type: 2}
