columns:
  - {name: customer_id, type: INT}
  - {name: name, type: STRING}
  - {name: city, type: STRING}
  - {name: operation, type: STRING}
  - {name: change_number, type: INT}
