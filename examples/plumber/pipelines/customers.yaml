pipeline: intake
flowgroup: customers
presets: [shop_tables]
use_template: landing
template_parameters: {entity: customers, format: json}

actions:
  - name: write_customers
    type: write
    source: v_landed_customers
    write_target:
      type: streaming_table
      table: customers
      mode: cdc
      cdc_config:
        keys: [customer_id]
        sequence_by: change_number
        apply_as_deletes: operation = 'delete'
        except_column_list: [operation, change_number]
