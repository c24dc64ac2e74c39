table_name: ${vars.table}
mode: append
