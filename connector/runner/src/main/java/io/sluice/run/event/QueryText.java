package io.sluice.run.event;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.sluice.definition.source.GlobReach;
import io.sluice.name.Names;
import io.sluice.pipeline.ExternalSource;
import io.sluice.pipeline.FileSource;
import io.sluice.pipeline.JdbcSource;
import io.sluice.pipeline.MethodStep;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.Operation;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.SourceSpec;
import io.sluice.pipeline.SqlStep;
import io.sluice.pipeline.Step;
import io.sluice.run.source.Failures;
import io.sluice.stored.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** A node's sources and steps as people read them. It has no reader's option and no inline row. */
record QueryText(PipelineSpec pipeline) {
  private static final int LONGEST_PART = 20_000;

  ArrayNode of(NodeSpec node) {
    ArrayNode parts = Json.array();
    for (SourceSpec source : node.sources()) {
      String title =
          (source.isStream() ? "stream" : "source")
              + source.name().map(name -> " " + name).orElse("");
      add(parts, title, textOf(source.origin()) + textOf(source.shaping()));
    }
    for (int index = 0; index < node.steps().size(); index++) {
      add(parts, "step " + (index + 1), textOf(node.steps().get(index)));
    }
    return parts;
  }

  /** Secrets are hidden first, so that the cut cannot leave half of one. */
  private void add(ArrayNode parts, String title, String text) {
    parts
        .addObject()
        .put("part", Failures.hide(title, pipeline.secrets()))
        .put("text", StringUtils.abbreviate(Failures.hide(text, pipeline.secrets()), LONGEST_PART));
  }

  private String textOf(SourceSpec.Origin origin) {
    if (origin instanceof SourceSpec.Query query) {
      return textOf(query.sql());
    }
    if (origin instanceof SourceSpec.NodeOutput output) {
      return "node " + output.node();
    }
    if (origin instanceof SourceSpec.Table table) {
      return table.name().isEmpty()
          ? pipeline.names().shown(table.path())
          : String.join(".", table.name());
    }
    if (origin instanceof FileSource files) {
      return "%s (%s)".formatted(shown(files.path()), files.format());
    }
    if (origin instanceof SourceSpec.SparkFiles files) {
      return "%s (%s)".formatted(shown(files.path()), files.format());
    }
    if (origin instanceof JdbcSource database) {
      String table = database.options().getOrDefault("dbtable", "").strip();
      String sql = database.options().getOrDefault("query", table.startsWith("(") ? table : "");
      return (database.description() + "\n" + sql).strip();
    }
    return ((ExternalSource) origin).description();
  }

  private String shown(String pattern) {
    return pipeline.names().shown(GlobReach.unescaped(pattern));
  }

  private static String textOf(SourceSpec.Shaping shaping) {
    List<String> lines = new ArrayList<>();
    shaping.filter().ifPresent(condition -> lines.add("filter: " + condition));
    if (!shaping.selects().isEmpty()) {
      Stream<String> columns =
          shaping.selects().stream().map(column -> named(column.expression(), column.alias()));
      lines.add("selects: " + columns.collect(Collectors.joining(", ")));
    }
    shaping.renames().forEach((old, name) -> lines.add("renames: %s to %s".formatted(old, name)));
    if (!shaping.drops().isEmpty()) {
      lines.add("drops: " + String.join(", ", shaping.drops()));
    }
    shaping
        .dropDuplicates()
        .map(keys -> keys.isEmpty() ? "all columns" : String.join(", ", keys))
        .ifPresent(keys -> lines.add("drop_duplicates: " + keys));
    return lines.stream().map(line -> "\n" + line).collect(Collectors.joining());
  }

  private static String textOf(Step step) {
    if (step instanceof SqlStep sql) {
      String text = sql.statements().stream().map(String::strip).collect(Collectors.joining(";\n"));
      for (Step.Input input : sql.inputs()) { // The parser has made a view's name of each.
        text = text.replace(" " + Names.quoted(input.placeholder()), input.placeholder());
      }
      return text;
    }
    String sql = step instanceof MethodStep method ? sqlOf(method.operation()) : "";
    return step.description() + (sql.isEmpty() ? "" : ": " + sql);
  }

  /** Empty for a method that takes no expressions. */
  private static String sqlOf(Operation operation) {
    if (operation instanceof Operation.Filter filter) {
      return filter.condition();
    }
    if (operation instanceof Operation.Select select) {
      return listed(select.columns());
    }
    if (operation instanceof Operation.WithColumns added) {
      return listed(added.columns());
    }
    if (operation instanceof Operation.Aggregate groups) {
      return listed(groups.results())
          + (groups.keys().isEmpty() ? "" : " by " + listed(groups.keys()));
    }
    if (operation instanceof Operation.Join join) {
      String keys = join.condition().orElse(String.join(", ", join.using()));
      return join.how() + " " + join.other().placeholder() + (keys.isEmpty() ? "" : " on " + keys);
    }
    return "";
  }

  private static String listed(List<Operation.Output> columns) {
    return columns.stream()
        .map(column -> named(column.sql(), column.name()))
        .collect(Collectors.joining(", "));
  }

  private static String named(String sql, Optional<String> name) {
    return sql + name.map(own -> " AS " + own).orElse("");
  }
}
