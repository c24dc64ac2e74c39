package io.sluice.statement;

import io.sluice.catalog.GovernedTables;
import io.sluice.catalyst.Catalogs;
import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.shim.DelegatingParser;
import io.sluice.interop.Scala;
import io.sluice.interop.Unchecked;
import io.sluice.options.TableDeclaration;
import io.sluice.shim.CallStack;
import io.sluice.view.SessionViews;
import io.sluice.view.ViewRule;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.classic.DataFrameWriter;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;

/**
 * Keeps the options of {@code DataFrameWriter.insertInto}, so that rules among them are applied or
 * refused. For a table of the session catalog, Spark leaves them out of the plan unless both the
 * writer's format and the table are V2; for any other catalog it always passes them.
 *
 * <p>So the parser gives that one caller a name in Sluice's catalog, which answers with a
 * placeholder. An analyzer rule then has the options, and lets Spark build the command for the real
 * name.
 */
public final class InsertIntoOptions {
  /** No real namespace can have this name. */
  private static final String NAMESPACE = "$insertInto";

  /** Sluice's catalog gets this name in a session that has not registered it. */
  private static final String SPARE_CATALOG = "pipeline_insert_into";

  /** The options that decide which rows are stored, and where. */
  private static final Pattern RULE =
      Pattern.compile("(?i)(expect|quarantine|shared|merge_cdc_options).*|sinks|(full_)?refresh");

  private static final String COMMAND_METHOD = "insertIntoCommand";
  private static final ThreadLocal<Boolean> IS_REBUILDING = ThreadLocal.withInitial(() -> false);

  private InsertIntoOptions() {}

  /** Stands for the table that the user named, as they typed it. */
  private record Placeholder(String name, StructType schema, Set<TableCapability> capabilities)
      implements Table {}

  /** The catalog must ask {@link #placeholder} first. */
  public static void install(SparkSessionExtensions extensions, Class<?> catalog) {
    extensions.injectParser((session, parser) -> new Parser(session, parser, catalog.getName()));
    extensions.injectHintResolutionRule(session -> Plans.rule(plan -> rebuild(session, plan)));
  }

  /** Empty for the name of a real table. */
  public static Optional<Table> placeholder(Identifier name) {
    return List.of(name.namespace()).equals(List.of(NAMESPACE))
        ? Optional.of(new Placeholder(name.name(), new StructType(), Set.of()))
        : Optional.empty();
  }

  /** For a write that Sluice will not carry out. Other options may be meant for another source. */
  static void refuseRules(String table, Map<String, String> options) {
    Optional<String> rule = ruleAmong(options.keySet());
    if (rule.isPresent()) {
      throw new Refusals(table)
          .of(
              ErrorCode.TARGET_NOT_DELTA,
              "it is not a Delta table, so the option %s would be ignored".formatted(rule.get()),
              "Name a Delta table, or write plain files with format(\"pipeline\") and save(path).");
    }
  }

  private static Optional<String> ruleAmong(Set<String> keys) {
    return keys.stream()
        .filter(key -> RULE.matcher(key).matches() && TableDeclaration.isOwnOption(key))
        .findFirst();
  }

  private static LogicalPlan rebuild(SparkSession session, LogicalPlan plan) {
    if (plan instanceof InsertIntoStatement insert
        && insert.table() instanceof UnresolvedRelation target) {
      checkSqlOptions(session, target);
    }
    if (!(plan instanceof V2WriteCommand write
        && write.table() instanceof DataSourceV2Relation relation
        && relation.table() instanceof Placeholder table)) {
      return plan;
    }
    Map<String, String> options = Plans.writeOptions(plan);
    DataFrameWriter<?> writer = (DataFrameWriter<?>) Plans.frame(session, write.query()).write();
    writer.mode(write instanceof AppendData ? SaveMode.Append : SaveMode.Overwrite);
    writer.options(options);
    // Only whether the format is V2 matters to this command.
    writer.format(needsV2Command(session, table.name(), options) ? "delta" : "parquet");
    LogicalPlan command = sparksCommand(writer, table.name());
    if (command instanceof InsertIntoStatement insert) {
      refuseRulesForView(session, (UnresolvedRelation) insert.table(), options);
      refuseRules(table.name(), options);
    }
    return command;
  }

  private static LogicalPlan sparksCommand(DataFrameWriter<?> writer, String table) {
    IS_REBUILDING.set(true);
    try {
      return writer.insertIntoCommand(table);
    } finally {
      IS_REBUILDING.remove();
    }
  }

  /** Spark writes through a temporary view without the options, whatever lies beneath it. */
  private static void refuseRulesForView(
      SparkSession session, UnresolvedRelation target, Map<String, String> options) {
    Optional<String> rule = ruleAmong(options.keySet());
    if (rule.isPresent()
        && GovernedTables.isTempView(session, Scala.list(target.multipartIdentifier()))) {
      throw new Refusals(target.tableName())
          .of(
              ErrorCode.TARGET_NOT_DELTA,
              "it is a temporary view, so the option %s would be ignored".formatted(rule.get()),
              "Name a Delta table, with its namespace if the view hides it.");
    }
  }

  /** Those of {@code INSERT INTO t WITH (...)}, which a table of plain files would ignore. */
  private static void checkSqlOptions(SparkSession session, UnresolvedRelation target) {
    if (ruleAmong(target.options().keySet()).isEmpty()) {
      return;
    }
    refuseRulesForView(session, target, target.options().asCaseSensitiveMap());
    Catalogs.Name name = Catalogs.resolve(session, Scala.list(target.multipartIdentifier()));
    if (name.isInSession() && exists(name) && !GovernedTables.isDelta(name)) {
      refuseRules(name.toString(), target.options());
    }
  }

  /**
   * The V1 command also finds temporary views and paths. It has no options, and cannot reach the
   * session catalog while another is the current one.
   */
  private static boolean needsV2Command(
      SparkSession session, String table, Map<String, String> options) {
    if (options.isEmpty() && Catalogs.current(session).get(0).equalsIgnoreCase(Catalogs.SESSION)) {
      return false;
    }
    ParserInterface parser = Sessions.classic(session).sessionState().sqlParser();
    List<String> parts = Scala.list(Unchecked.call(() -> parser.parseMultipartIdentifier(table)));
    return !GovernedTables.isTempView(session, parts) && exists(Catalogs.resolve(session, parts));
  }

  private static boolean exists(Catalogs.Name name) {
    return name.table().namespace().length <= 1
        && name.catalog() instanceof TableCatalog tables
        && tables.tableExists(name.table());
  }

  private static final class Parser extends DelegatingParser {
    private final SparkSession session;
    private final String catalog;

    Parser(SparkSession session, ParserInterface delegate, String catalog) {
      super(delegate);
      this.session = session;
      this.catalog = catalog;
    }

    @Override
    public Seq<String> parseMultipartIdentifier(String text) {
      Seq<String> parts = super.parseMultipartIdentifier(text);
      if (!isCalledByInsertInto()) {
        return parts;
      }
      Catalogs.Name name = Catalogs.resolve(session, Scala.list(parts));
      if (!name.isInSession()) {
        return parts;
      }
      boolean meansHiddenTable =
          GovernedTables.isTempView(session, Scala.list(parts)) && exists(name) && !meansView(text);
      return Scala.seq(List.of(ownCatalog(), NAMESPACE, meansHiddenTable ? name.toString() : text));
    }

    private String ownCatalog() {
      if (session.conf().get(ViewRule.CATALOG_SETTING, "").equals(catalog)) {
        return SessionViews.CATALOG;
      }
      session.conf().set("spark.sql.catalog." + SPARE_CATALOG, catalog);
      // Loaded here, since Spark would look for the setting in the thread's active session.
      Sessions.whileActive(
          session, () -> Catalogs.resolve(session, List.of(SPARE_CATALOG, NAMESPACE)));
      return SPARE_CATALOG;
    }

    /**
     * Where a temporary view hides a table, the writer's format decides which of them is meant. No
     * plan holds both the format and the options, so the writer itself is asked.
     */
    private boolean meansView(String text) {
      if (!(CallStack.receiverOf(COMMAND_METHOD) instanceof DataFrameWriter<?> writer)) {
        throw new Refusals(text)
            .of(
                ErrorCode.NAME_INVALID,
                "both a temporary view and a table have that name",
                "Name the table with its namespace, or give the view another name.");
      }
      return sparksCommand(writer, text) instanceof InsertIntoStatement insert
          && insert.table() instanceof UnresolvedRelation target
          && GovernedTables.isTempView(session, Scala.list(target.multipartIdentifier()));
    }

    /** Directly, or through the parsers of other extensions. */
    private static boolean isCalledByInsertInto() {
      if (IS_REBUILDING.get()) {
        return false;
      }
      Optional<String> caller =
          StackWalker.getInstance()
              .walk(
                  frames ->
                      frames
                          .skip(1)
                          .map(StackWalker.StackFrame::getMethodName)
                          .dropWhile(method -> method.startsWith("parseMultipartIdentifier"))
                          .findFirst());
      return caller.equals(Optional.of(COMMAND_METHOD));
    }
  }
}
