SELECT '${vars.env}' AS env
FROM {df}
