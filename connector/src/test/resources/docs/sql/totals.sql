SELECT sum(qty) AS qty FROM {df}
