# Each fixture runs one node on the given rows, in a scratch folder. Only the columns that the
# expected rows name are compared.
fixtures:
  - name: bad orders are quarantined
    node: orders
    given:
      source:
        - {order_id: 1, product: tea, quantity: 2, price: 4.50}
        - {order_id: 2, product: tea, quantity: 100, price: 4.00}
        - {order_id: 3, product: tea, quantity: 101, price: 4.00}
        - {order_id: 4, quantity: 0, price: 4.50}
    expect:
      rows:
        - {order_id: 1, amount: 9.00}
        - {order_id: 2, amount: 400.00}
      quarantined:
        - {order_id: 3, _failed_expectations: [sane_quantity]}
        - {order_id: 4, _failed_expectations: [has_product, sane_quantity]}

  - name: revenue adds up by product
    node: sales
    given:
      orders: |
        product,amount
        tea,9.00
        tea,4.50
        cocoa,6.25
    expect:
      rows: |
        product,orders,revenue
        cocoa,1,6.25
        tea,2,13.50
