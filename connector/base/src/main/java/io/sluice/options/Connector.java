package io.sluice.options;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import java.util.Arrays;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** The libraries that only some pipelines need, and that Spark does not ship. */
public enum Connector {
  KAFKA(
      "Spark's Kafka connector",
      "org.apache.spark:spark-sql-kafka-0-10_2.13:%s",
      "org.apache.spark.sql.kafka010.KafkaSourceProvider"),
  AVRO(
      "Spark's Avro connector",
      "org.apache.spark:spark-avro_2.13:%s",
      "org.apache.spark.sql.v2.avro.AvroDataSourceV2"),
  EXCEL(
      "the Excel reader",
      "org.dhatim:fastexcel-reader:0.20.2",
      "org.dhatim.fastexcel.reader.ReadableWorkbook"),
  POSTGRESQL(
      "PostgreSQL's JDBC driver", "org.postgresql:postgresql:42.7.13", "org.postgresql.Driver"),
  MYSQL("MySQL's JDBC driver", "com.mysql:mysql-connector-j:9.7.0", "com.mysql.cj.jdbc.Driver"),
  MARIADB(
      "MariaDB's JDBC driver",
      "org.mariadb.jdbc:mariadb-java-client:3.5.11",
      "org.mariadb.jdbc.Driver"),
  SQLSERVER(
      "SQL Server's JDBC driver",
      "com.microsoft.sqlserver:mssql-jdbc:13.6.2.jre11",
      "com.microsoft.sqlserver.jdbc.SQLServerDriver"),
  ORACLE(
      "Oracle's JDBC driver",
      "com.oracle.database.jdbc:ojdbc17:23.26.4.0.0",
      "oracle.jdbc.OracleDriver"),
  SQLITE("SQLite's JDBC driver", "org.xerial:sqlite-jdbc:3.54.1.0", "org.sqlite.JDBC");

  private final String title;
  private final String coordinates;
  private final String className;

  Connector(String title, String coordinates, String className) {
    this.title = title;
    this.coordinates = coordinates;
    this.className = className;
  }

  public static Optional<Connector> forFormat(String format) {
    return Stream.of(KAFKA, AVRO, EXCEL)
        .filter(each -> each.name().equalsIgnoreCase(format))
        .findFirst();
  }

  /** A driver is named after its URLs' second word. */
  public static Optional<Connector> forJdbcUrl(String url) {
    return Arrays.stream(values())
        .filter(each -> url.toUpperCase(Locale.ROOT).startsWith("JDBC:" + each.name() + ":"))
        .filter(each -> forFormat(each.name()).isEmpty())
        .findFirst();
  }

  public String title() {
    return title;
  }

  /** For Maven, and for {@code --packages}. */
  public String coordinates(String sparkVersion) {
    return coordinates.replace("%s", sparkVersion);
  }

  public String className() {
    return className;
  }

  /** The others are only named: their versions and licences are the user's to choose. */
  public boolean isFetched() {
    return this == KAFKA || this == AVRO || this == EXCEL || this == POSTGRESQL;
  }

  /** Whether the thread's class loader has it, as Spark would look for it. */
  public boolean isPresent() {
    return classLoader().getResource(className.replace('.', '/') + ".class") != null;
  }

  /** The thread's, to which spark-submit adds its {@code --jars}. */
  public static ClassLoader classLoader() {
    return Objects.requireNonNullElse(
        Thread.currentThread().getContextClassLoader(), Connector.class.getClassLoader());
  }

  /** Refuses to go on without it. */
  public void require(String sparkVersion, Refusals refusals) {
    if (!isPresent()) {
      throw refusals.of(
          ErrorCode.CONNECTOR_MISSING, title + " is not on the class path", remedy(sparkVersion));
    }
  }

  public String remedy(String sparkVersion) {
    return "Give spark-submit --packages %s, or add the jars with --jars."
        .formatted(coordinates(sparkVersion));
  }
}
