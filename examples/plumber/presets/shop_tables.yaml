name: shop_tables
defaults:
  write_actions:
    streaming_table: {catalog: "${catalog}", schema: "${schema}"}
    materialized_view: {catalog: "${catalog}", schema: "${schema}"}
