CREATE OR REFRESH STREAMING TABLE orders (
  CONSTRAINT has_id EXPECT (order_id IS NOT NULL) ON VIOLATION FAIL UPDATE,
  CONSTRAINT has_items EXPECT (quantity > 0) ON VIOLATION DROP ROW,
  CONSTRAINT is_paid EXPECT (price > 0)
)
AS SELECT order_id, customer_id, product, quantity, price, quantity * price AS amount, ordered_on
FROM STREAM(raw_orders);

-- Bo's move to Ghent arrives after the later move to Turin, and changes nothing.
CREATE OR REFRESH STREAMING TABLE customers;

CREATE FLOW customer_updates AS AUTO CDC INTO customers
FROM STREAM(customer_changes)
KEYS (customer_id)
APPLY AS DELETE WHEN operation = 'delete'
SEQUENCE BY change_number
COLUMNS * EXCEPT (operation, change_number)
STORED AS SCD TYPE 1;

CREATE OR REFRESH MATERIALIZED VIEW sales_by_city
AS SELECT c.city, count(*) AS orders, sum(o.amount) AS revenue
FROM orders o JOIN customers c ON o.customer_id = c.customer_id
GROUP BY c.city;
