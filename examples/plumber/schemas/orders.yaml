columns:
  - {name: order_id, type: INT}
  - {name: customer_id, type: INT}
  - {name: product, type: STRING}
  - {name: quantity, type: INT}
  - {name: price, type: "DECIMAL(8, 2)"}
  - {name: ordered_on, type: DATE}
