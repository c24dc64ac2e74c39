expectations:
  - {name: has_id, expression: order_id IS NOT NULL, failureAction: fail}
  - {name: has_items, expression: quantity > 0, failureAction: drop}
  - {name: is_paid, expression: price > 0, failureAction: warn}
