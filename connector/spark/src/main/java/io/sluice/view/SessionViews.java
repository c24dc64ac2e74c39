package io.sluice.view;

import io.sluice.catalyst.Catalogs;
import io.sluice.catalyst.Sessions;
import io.sluice.catalyst.SqlTexts;
import io.sluice.interop.Scala;
import io.sluice.name.TableName;
import io.sluice.spec.ViewSpec;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.TableFunctionRegistry;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.StructType;
import scala.Function1;
import scala.collection.immutable.Seq;

/**
 * The views of one session, by names that ignore case.
 *
 * <p>They live in the session's registry of table functions, which has the life that a view needs:
 * a cloned session gets a copy, a new one does not, and it is freed with its session. Under a
 * database that cannot exist, no statement lists or calls them.
 */
public final class SessionViews {
  public static final String CATALOG = "pipeline";
  public static final String NAMESPACE = "live";

  private static final scala.Option<String> DATABASE =
      scala.Option.apply(CATALOG + "." + NAMESPACE);

  private final TableFunctionRegistry registry;

  /**
   * One view's definition.
   *
   * @param schema as of the definition
   */
  public record View(ViewSpec spec, ViewPlan plan, StructType schema, boolean streaming) {}

  private record Entry(View view) implements Function1<Seq<Expression>, LogicalPlan> {
    @Override
    public LogicalPlan apply(Seq<Expression> arguments) {
      throw new UnsupportedOperationException("A view is not a function");
    }
  }

  public SessionViews(SparkSession session) {
    this.registry = Sessions.classic(session).sessionState().tableFunctionRegistry();
  }

  public Optional<View> find(String name) {
    scala.Option<Function1<Seq<Expression>, LogicalPlan>> found =
        registry.lookupFunctionBuilder(key(name));
    return found.isDefined() && found.get() instanceof Entry entry
        ? Optional.of(entry.view())
        : Optional.empty();
  }

  /** Sorted, each as its latest definition spelt it. */
  public List<String> names() {
    return Scala.list(registry.listFunction()).stream()
        .filter(key -> key.database().equals(DATABASE))
        .flatMap(key -> find(key.funcName()).stream())
        .map(view -> view.spec().name())
        .sorted(String.CASE_INSENSITIVE_ORDER)
        .toList();
  }

  /** No other definition comes between the check and this one. */
  public void define(View view, Runnable check) {
    String name = view.spec().name();
    synchronized (registry) {
      check.run();
      registry.dropFunction(key(name)); // Spark would log a replaced function.
      registry.registerFunction(
          key(name), new ExpressionInfo(View.class.getName(), name), new Entry(view));
    }
  }

  /** Returns false if there was no such view. */
  public boolean drop(String name) {
    return registry.dropFunction(key(name));
  }

  private static FunctionIdentifier key(String name) {
    return new FunctionIdentifier(name, DATABASE, scala.Option.apply(CATALOG));
  }

  /** A copy in which only stored names exist, starting in this catalog and namespace. */
  public static SparkSession withoutViews(SparkSession session, List<String> namespace) {
    SparkSession copy = Sessions.copy(session);
    Sessions.classic(copy).sessionState().catalog().clearTempTables();
    SessionViews views = new SessionViews(copy);
    views.names().forEach(views::drop);
    if (!Catalogs.current(copy).equals(namespace)) {
      SqlTexts.run(copy, "USE " + TableName.of(namespace));
    }
    return copy;
  }
}
