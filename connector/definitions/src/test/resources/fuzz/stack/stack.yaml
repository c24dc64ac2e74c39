name: shop
settings: {dataframe_api: NATIVE}
variables:
  env: dev
  sizes: {dev: 1, prd: 2.5}
  names: [a, b]
  table: ${{ '_'.join(vars.names[0:1] + [vars.env.lower()]).replace('-', '') }}
resources:
  pipelines:
    orders: !use orders.yaml
environments:
  prd:
    variables: {env: prd}
    resources:
      pipelines:
        orders:
          nodes:
            0: {comment: "${{ 'Live' if vars.env in ['prd'] and not False else None }}"}
