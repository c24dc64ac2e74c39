pipeline: reports
flowgroup: sales
presets: [shop_tables]

actions:
  - name: write_sales_by_city
    type: write
    write_target:
      type: materialized_view
      table: sales_by_city
      sql: |
        SELECT c.city, count(*) AS orders, sum(o.amount) AS revenue
        FROM ${catalog}.${schema}.orders o
        JOIN ${catalog}.${schema}.customers c ON o.customer_id = c.customer_id
        GROUP BY c.city
