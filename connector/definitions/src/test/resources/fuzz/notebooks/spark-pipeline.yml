name: notebooks
database: shop
configuration: {least: 1, spark.sql.shuffle.partitions: 2}
libraries:
  - glob: {include: "*.{sql,py}"}
  - notebook: {path: b}
