name: orders-${vars.env}
orchestrator: {type: LAKEFLOW_DECLARATIVE_PIPELINE, catalog: main, schema: "${var.env}"}
nodes:
  - name: first
    source: &source {table_name: raw}
    sinks:
      - <<: !update sink.yaml
        maxRecordsPerFile: ${{ int(max(vars.sizes[vars.env] * 10 ** 3, len(pipeline_node.name)) // 7 % 900) }}
  - name: second
    source: {<<: *source, filter: "note <> '$${x}'"}
    transformer: {nodes: [{expr: !use query.sql}]}
  - !extend more.yaml
