name: endpoints
root_path: state
configuration: {spark.sql.ansi.enabled: false}
nodes:
  - name: files
    source:
      path: in/{a/x,b}/*.xml
      format: xml
      as_stream: true
      schema_location: schemas
      reader_kwargs: {rowTag: row, encoding: UTF-8, dateFormat: dd/MM/yyyy, cleanSource: archive, sourceArchiveDir: done}
    expectations:
      - {name: a, expr: id > 0, action: quarantine, tolerance: {rel: 0.1}}
    sinks:
      - table_name: raw.files
        schema:
          columns:
            - {name: id, dtype: Int64, nullable: false}
            - {name: box, dtype: {name: Struct, fields: {w: {name: List, inner: "decimal(8, 2)"}}}}
        metadata: {columns: [{name: id, comment: Its key}], properties: {delta.appendOnly: true}}
        writer_methods: [{name: partitionBy, args: [id]}]
      - {path: out/rejects, is_quarantine: true}
      - {format: kafka, topic: t, kafka.bootstrap.servers: "broker.invalid:9092"}
  - name: database
    source:
      format: jdbc
      reader_methods:
        - {name: option, args: [url, "jdbc:postgresql://db.invalid/shop"]}
        - {name: options, kwargs: {query: "SELECT * FROM t WHERE k = '${secret:vault/key}'", password: "${secret:vault/key}"}}
    sinks:
      - {path: out/both, shared: {where: id < 5}, sinks: [{path: out/csv, format: csv}]}
  - name: topic
    primary_keys: [id]
    source:
      format: kafka
      as_stream: true
      reader_kwargs:
        kafka.bootstrap.servers: broker.invalid:9092
        subscribePattern: orders-.*
        kafka.sasl.jaas.config: a.Module required password="${secret:vault/key}";
    sinks:
      - {table_name: merged, flow: true, merge_cdc_options: {order_by: at, scd_type: 2}}
  - name: view
    source: {table_name: raw.files, filter: id > 1}
    transformer: {nodes: [{expr: "SELECT * FROM {df}"}]}
    sinks: [{table_name: big, table_type: view}]
  - name: feed
    depends_on: [view]
    source: {path: out/both, format: delta, as_stream: true, reader_kwargs: {readChangeFeed: true}}
    sinks: [{pipeline_view_name: changes}]
