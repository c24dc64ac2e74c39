pipeline: p
flowgroups:
  - flowgroup: main
    actions:
      - {name: db, type: load, target: v_db, source: {type: jdbc, url: "jdbc:postgresql://db.invalid/s", password: "${secret:own/key}", table: t}}
      - {name: old, type: load, target: v_old, source: {type: delta, database: "{whole}", table: old, where_clause: [id > 0], select_columns: [id]}}
      - {name: joined, type: transform, transform_type: sql, source: v_east, target: v_joined, sql_path: sql/joined.sql}
      - name: typed
        type: transform
        transform_type: schema
        source: v_joined
        target: v_typed
        enforcement: strict
        schema_inline: |
          id -> key: BIGINT
          k
      - name: checked
        type: transform
        transform_type: data_quality
        source: v_typed
        target: v_checked
        expectations_file: rules.json
        mode: quarantine
        quarantine: {dlq_table: c.s.dlq, source_table: c.s.t}
      - {name: kept, type: transform, transform_type: temp_table, source: v_db, target: kept}
      - {name: code, type: transform, transform_type: python, source: [v_old], target: v_code, module_path: ./a/b.py, function_name: f}
      - name: write_history
        type: write
        source: v_checked
        write_target: {type: streaming_table, catalog: c, schema: s, table: t, mode: cdc, cdc_config: {keys: [key], sequence_by: [k], scd_type: 2}}
      - {name: sums, type: write, write_target: {type: materialized_view, catalog: c, schema: s, table: sums, sql: SELECT * FROM kept}}
      - {name: out, type: write, source: v_typed, write_target: {type: sink, sink_type: delta, sink_name: o, options: {tableName: c.s.o}}}
      - {name: counts, type: test, test_type: row_count, source: [c.s.t, v_db], tolerance: 1}
