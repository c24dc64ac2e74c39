name: load
presets: [more]
parameters: [{name: table, required: true}, {name: columns, default: [id, n]}]
actions:
  - name: load_{{ table }}
    type: load
    target: v_{{ table | lower }}
    source: {type: cloudfiles, path: "in/{{ table }}/*.csv", format: csv, schema: id INT}
  - name: write_{{ table }}
    type: write
    source: v_{{ table }}
    write_target:
      type: streaming_table
      database: "{whole}"
      table: "{{ table }}"
      comment: "{% for c in columns %}{{ c }} {% endfor %}"
      partition_columns: "{{ columns }}"
