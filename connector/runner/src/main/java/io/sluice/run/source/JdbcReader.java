package io.sluice.run.source;

import io.sluice.error.Credentials;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.name.Names;
import io.sluice.options.Connector;
import io.sluice.pipeline.JdbcSource;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.jdbc.JdbcDialects;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampType;

/**
 * Reads a database through Spark's JDBC source, which pushes filters and columns down by itself.
 */
record JdbcReader(SparkSession session, JdbcSource source) {
  /**
   * Left to themselves, these drivers wait for ever for a server that takes the connection and says
   * nothing, and PostgreSQL's holds a whole result in memory.
   */
  private static final Map<Connector, Map<String, String>> DEFAULTS =
      Map.of(
          Connector.POSTGRESQL, Map.of("loginTimeout", "30", "fetchsize", "10000"),
          Connector.MYSQL, Map.of("connectTimeout", "30000"));

  Dataset<Row> read() {
    Refusals refusals = Refusals.reading(source.description());
    source.connector().ifPresent(driver -> driver.require(session.version(), refusals));
    Map<String, String> options = Names.ignoringCase(source.options());
    options.put("url", source.url());
    if (source.connector().isPresent()) {
      Connector driver = source.connector().get();
      // DriverManager does not see a driver that came with --jars.
      options.putIfAbsent("driver", driver.className());
      DEFAULTS.getOrDefault(driver, Map.of()).forEach(options::putIfAbsent);
    }
    // Spark partitions only what it takes for a table. The line break ends a closing comment.
    Optional.ofNullable(options.remove("query"))
        .map(query -> query.replaceFirst("[;\\s]+$", ""))
        .ifPresent(query -> options.put("dbtable", "(" + query + "\n) sluice_query"));
    try {
      return options.containsKey("partitioncolumn") ? partitioned(options) : load(options);
    } catch (Exception failure) { // Scala does not declare SQLException.
      throw PipelineException.find(failure).orElseGet(() -> explain(failure, refusals));
    }
  }

  private Dataset<Row> partitioned(Map<String, String> options) {

    if (options.containsKey("lowerbound")) {
      return load(options);
    }
    Map<String, String> whole = new HashMap<>(options);
    whole.remove("partitioncolumn");
    whole.remove("numpartitions");
    Dataset<Row> unpartitioned = load(whole);
    Row bounds =
        bounds(whole, column(unpartitioned.schema(), options.getOrDefault("partitioncolumn", "")));
    if (bounds.anyNull()) {
      return unpartitioned;
    }
    options.put("lowerbound", bounds.getString(0));
    options.put("upperbound", bounds.getString(1));
    return load(options);
  }

  /**
   * They only place the cuts: rows outside them, and NULLs, go to the first and last partitions.
   */
  private Row bounds(Map<String, String> whole, StructField column) {
    String name = JdbcDialects.get(source.url()).quoteIdentifier(column.name());
    Map<String, String> options = new HashMap<>(whole);
    options.remove("customschema");
    options.put(
        "dbtable",
        "(SELECT MIN(%s) AS low, MAX(%s) AS high FROM %s) sluice_bounds"
            .formatted(name, name, whole.get("dbtable")));
    String type = column.dataType() instanceof NumericType ? "BIGINT" : column.dataType().sql();
    String text = "CAST(try_cast(%s AS %s) AS STRING)";
    return load(options)
        .selectExpr(text.formatted("low", type), text.formatted("high", type))
        .collectAsList()
        .get(0);
  }

  private StructField column(StructType schema, String name) {
    Refusals refusals = Refusals.reading(source.description());
    List<StructField> usable =
        Arrays.stream(schema.fields())
            .filter(
                field ->
                    field.dataType() instanceof NumericType
                        || field.dataType() instanceof DateType
                        || field.dataType() instanceof TimestampType)
            .toList();
    String bare = name.replaceFirst("^[\"`](.*)[\"`]$", "$1");
    for (StructField field : usable) {
      if (field.name().equalsIgnoreCase(bare)) {
        return field;
      }
    }
    throw refusals.of(
        ErrorCode.OPTION_INVALID,
        "partitionColumn '%s' is not a column of numbers, dates or timestamps".formatted(name),
        "Name one of those: %s.".formatted(usable.stream().map(StructField::name).toList()));
  }

  private Dataset<Row> load(Map<String, String> options) {
    return session.read().format("jdbc").options(options).load();
  }

  /** By the SQL standard's classes of state: 08 is the connection, and 28 the login. */
  private static PipelineException explain(Exception failure, Refusals refusals) {
    Optional<SQLException> database =
        Optional.ofNullable(ExceptionUtils.throwableOfType(failure, SQLException.class));
    String reason =
        Credentials.hide(Refusals.reason(database.map(Throwable.class::cast).orElse(failure)));
    String state = database.map(SQLException::getSQLState).orElse("");
    if (reason.startsWith("No suitable driver") || failure instanceof ClassNotFoundException) {
      return refusals.of(
          ErrorCode.CONNECTOR_MISSING,
          "its JDBC driver is not on the class path (%s)".formatted(reason),
          "Add the driver's jar with --jars, and name its class as driver in reader_kwargs.",
          failure);
    }
    if (state.startsWith("08")) {
      return refusals.of(
          ErrorCode.SERVER_FAILED,
          "the database cannot be reached (%s)".formatted(reason),
          "Check that it is running, and the host and port in url.",
          failure);
    }
    return state.startsWith("28")
        ? refusals.of(
            ErrorCode.SERVER_FAILED,
            "the database refused the login (%s)".formatted(reason),
            "Check user and password.",
            failure)
        : refusals.of(
            ErrorCode.SOURCE_FAILED,
            reason,
            "Check url, and dbtable or query, which are in the database's own SQL.",
            failure);
  }
}
