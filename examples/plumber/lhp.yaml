# A little shop as a Lakehouse Plumber project. examples/shop is the same pipeline in Sluice's own
# YAML, and holds the files.
#
#   bin/sluice run examples/plumber --env dev --include-tests
#   bin/sluice sql examples/plumber "SELECT * FROM shop.dev.sales_by_city ORDER BY city"
name: shop
