global: {catalog: "c_{logical_env}"}
dev: {schema: raw, whole: "${catalog}.{schema}"}
secrets: {default_scope: own, scopes: {own: vault}}
