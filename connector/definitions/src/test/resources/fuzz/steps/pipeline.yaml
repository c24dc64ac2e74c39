name: steps
variables: {limit: 5, keys: [id, day]}
nodes:
  - name: other
    source: {data: {id: [1, 2], day: [2024-03-01, null], box: [{w: 1.5}, {w: 2}]}}
  - name: narwhals
    sources:
      - {table_name: raw.orders, selects: {id: key}, renames: {a: b}, drop_duplicates: [key]}
      - {name: more, sql: "SELECT * FROM delta.`data/more` JOIN {nodes.other} USING (id)"}
    transformer:
      nodes:
        - {func_name: with_columns, func_kwargs: {twice: "nw.col('n') * 2", one: 1}}
        - {func_name: filter, func_args: [{expr: n > 0, type: sql}], func_kwargs: {city: Oslo}}
        - {func_name: join, func_args: ["{sources.more}"], func_kwargs: {on: "${vars.keys}", how: left}}
        - {func_name: sort, func_args: [id, day], func_kwargs: {descending: [true, false]}}
        - {func_name: unique, func_kwargs: {subset: [id], keep: last, order_by: day}}
        - {func_name: rename, func_args: [{a: b}]}
        - {func_name: unpivot, func_kwargs: {on: [a, b], index: id}}
        - {func_name: top_k, func_args: ["${vars.limit}"], func_kwargs: {by: n}}
        - {func_name: group_by, func_args: [id]}
        - {func_name: agg, func_args: ["nw.col('n').sum()", {price: max}]}
  - name: spark
    dataframe_api: NATIVE
    source: {node_name: narwhals, filter: "token = '${secret:vault/key}'"}
    transformer:
      nodes:
        - {func_name: withColumn, func_args: [h, "F.hash('id', F.lit('${secret:vault/key}'))"]}
        - {func_name: selectExpr, func_args: ["*", "n + 1 AS m"]}
        - {func_name: fillna, func_args: [{n: 0, city: none}]}
        - {func_name: repartition, func_args: [4, id]}
        - {func_name: sample, func_kwargs: {fraction: 0.5, seed: 1}}
        - {func_name: unionByName, func_args: ["{nodes.other}", true]}
        - {func_name: laktory.window_filter, func_kwargs: {partition_by: [id], order_by: [day]}}
        - expr: |
            CREATE TEMP VIEW v AS SELECT * FROM {df};
            SELECT live.other.id FROM v, live.other
    tests:
      - {name: r, type: range, column: n, min_value: 0, max_value: 9}
      - {name: f, type: referential_integrity, reference: other, source_columns: [id]}
      - {name: c, type: custom_sql, sql: "SELECT * FROM {df}", expectations: [{name: e, expression: n > 0}]}
