configuration: {spark.sql.session.timeZone: UTC}
