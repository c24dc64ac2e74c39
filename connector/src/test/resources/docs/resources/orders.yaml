name: orders
nodes:
  - {name: orders, source: {table_name: "${vars.catalog}.raw.orders"}}
