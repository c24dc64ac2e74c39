global:
  catalog: shop
  landing: ../shop/landing

dev:
  schema: dev
