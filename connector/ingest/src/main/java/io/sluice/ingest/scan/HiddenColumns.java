package io.sluice.ingest.scan;

import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.Plans;
import io.sluice.interop.Scala;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.analysis.UnresolvedStar;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.View;
import org.apache.spark.sql.execution.datasources.FileFormat;

/** Columns of files that a query can name but {@code *} leaves out, such as {@code _metadata}. */
public final class HiddenColumns {
  private HiddenColumns() {}

  /** Lets SQL name them through a temporary view, where Spark would not find them. */
  public static void install(SparkSessionExtensions extensions) {
    extensions.injectResolutionRule(session -> Plans.rule(HiddenColumns::expose));
    Plans.resolveFirst(extensions, HiddenColumns::delayStar);
  }

  /**
   * Spark expands {@code _metadata.*} as soon as the view is resolved, before any other rule has
   * seen it. A filter that keeps all rows, and is not resolved yet, makes it wait one round.
   */
  private static LogicalPlan delayStar(SparkSession session, LogicalPlan node) {
    if (!(node instanceof Project project)
        || Scala.list(project.projectList()).stream()
            .noneMatch(
                column ->
                    column instanceof UnresolvedStar star
                        && mentions(star, FileFormat.METADATA_NAME()))) {
      return node;
    }
    Expression always = Expressions.unresolved(session, "boolean(true)");
    return project.child() instanceof Filter filter && filter.condition().equals(always)
        ? node
        : Plans.with(project, Map.of("child", new Filter(always, project.child())));
  }

  /** The columns that the selection renames stay reachable under their old names. */
  public static Dataset<Row> select(Dataset<Row> rows, List<Column> columns) {
    Project selected = (Project) Plans.of(rows.select(columns.toArray(Column[]::new)));
    Set<String> shown = new HashSet<>(List.of(selected.schema().fieldNames()));
    List<Attribute> hidden = below(selected).filter(column -> shown.add(column.name())).toList();
    return Plans.frame(
        rows.sparkSession(), hiding(Scala.list(selected.projectList()), selected.child(), hidden));
  }

  private static Stream<Attribute> below(Project project) {
    return Stream.concat(
        Scala.list(project.child().output()).stream(),
        Scala.list(project.child().metadataOutput()).stream());
  }

  /** A self-join gives one side's columns new ids, but leaves the old ones in its tag. */
  private static void renew(LogicalPlan plan) {
    if (plan instanceof Project project
        && project.child().children().isEmpty()
        && project.getTagValue(Project.hiddenOutputTag()).isDefined()) {
      Set<String> names = new HashSet<>();
      Scala.list(project.metadataOutput()).forEach(column -> names.add(column.name()));
      project.setTagValue(
          Project.hiddenOutputTag(),
          Scala.seq(below(project).filter(column -> names.remove(column.name())).toList()));
    }
    Scala.list(plan.children()).forEach(HiddenColumns::renew);
  }

  private static LogicalPlan expose(LogicalPlan plan) {
    if (plan.resolved()) {
      return plan;
    }
    return plan.resolveOperatorsDown(
        Plans.everyNode(node -> node instanceof SubqueryAlias alias ? expose(alias, plan) : node));
  }

  private static LogicalPlan expose(SubqueryAlias alias, LogicalPlan query) {
    LogicalPlan inner = alias.child();
    while (inner instanceof SubqueryAlias renamed) {
      inner = renamed.child();
    }
    if (!(inner instanceof View view && view.isTempViewStoringAnalyzedPlan() && view.resolved())) {
      return alias;
    }
    renew(view.child());
    List<Attribute> hidden = Scala.list(view.child().metadataOutput());
    if (hidden.stream().noneMatch(column -> column.name().equals(FileFormat.METADATA_NAME()))) {
      return alias;
    }
    hidden.removeIf(column -> view.outputSet().contains(column) || !mentions(query, column.name()));
    if (hidden.isEmpty()) {
      return alias;
    }
    List<NamedExpression> all = new ArrayList<>(Scala.list(view.output()));
    all.addAll(hidden);
    LogicalPlan widened =
        new SubqueryAlias(alias.identifier(), new Project(Scala.seq(all), view.child()));
    List<Attribute> output = Scala.list(widened.output());
    int shown = view.output().size();
    return hiding(output.subList(0, shown), widened, output.subList(shown, output.size()));
  }

  private static boolean mentions(LogicalPlan plan, String name) {
    return !plan.resolved()
        && (Scala.list(plan.expressions()).stream()
                .anyMatch(expression -> mentions(expression, name))
            || Plans.inputs(plan).stream().anyMatch(input -> mentions(input, name)));
  }

  private static boolean mentions(Expression expression, String name) {
    List<String> parts =
        expression instanceof UnresolvedAttribute column
            ? Scala.list(column.nameParts())
            : expression instanceof UnresolvedStar star && star.target().isDefined()
                ? Scala.list(star.target().get())
                : List.of();
    return parts.stream().anyMatch(name::equalsIgnoreCase)
        || Scala.list(expression.children()).stream().anyMatch(child -> mentions(child, name));
  }

  private static Project hiding(
      List<? extends NamedExpression> shown, LogicalPlan child, List<Attribute> hidden) {
    Project project = new Project(Scala.<NamedExpression>seq(shown), child);
    project.setTagValue(Project.hiddenOutputTag(), Scala.seq(hidden));
    return project;
  }
}
