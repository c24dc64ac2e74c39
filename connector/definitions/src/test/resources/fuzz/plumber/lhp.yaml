name: shop
include: ["**/*.yaml"]
operational_metadata:
  columns:
    _file: {expression: "F.col('_metadata.file_path')", applies_to: [view]}
