package io.sluice.run.step;

import io.sluice.catalyst.Dialect;
import io.sluice.pipeline.BuiltInStep;
import io.sluice.pipeline.FunctionStep;
import io.sluice.pipeline.MethodStep;
import io.sluice.pipeline.Operation;
import io.sluice.pipeline.Operation.Output;
import io.sluice.pipeline.Step;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.DataFrameNaFunctions;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.RelationalGroupedDataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import scala.collection.immutable.ListMap;

/** Runs the steps that have a {@code func_name}. It only builds frames, so streams work too. */
public record MethodSteps(Dataset<Row> rows, Function<Step.Input, Dataset<Row>> inputs) {
  /** Takes any step but a SQL one, and the frame for each of its inputs. */
  public static Dataset<Row> apply(
      SparkSession session, Step step, Function<Step.Input, Dataset<Row>> inputs) {
    if (step instanceof FunctionStep function) {
      return function.body().apply(session, inputs);
    }
    if (step instanceof BuiltInStep builtIn) {
      return BuiltIns.apply(session, builtIn, inputs.apply(new Step.Previous()));
    }
    return new MethodSteps(inputs.apply(new Step.Previous()), inputs)
        .onColumns(((MethodStep) step).operation());
  }

  private Dataset<Row> onColumns(Operation operation) {
    if (operation instanceof Operation.Select select) {
      return rows.select(columns(select.columns()));
    } else if (operation instanceof Operation.WithColumns added) {
      return withColumns(added.columns());
    } else if (operation instanceof Operation.Drop drop) {
      if (drop.isStrict()) {
        drop.names().forEach(name -> NamedColumns.position(rows, name));
      }
      return rows.drop(drop.names().toArray(String[]::new));
    } else if (operation instanceof Operation.Rename rename) {
      return rename(rename);
    } else if (operation instanceof Operation.RenameAll all) {
      return rows.toDF(all.names().toArray(String[]::new));
    } else if (operation instanceof Operation.Fill fill) {
      return fill(fill.value(), NamedColumns.quoted(rows, fill.subset()));
    } else if (operation instanceof Operation.FillColumns fill) {
      return rows.na().fill(fill.values());
    } else if (operation instanceof Operation.Watermark watermark) {
      return rows.withWatermark(watermark.name(), watermark.delay());
    } else if (operation instanceof Operation.Alias alias) {
      return rows.alias(alias.name());
    }
    return onShape(operation);
  }

  private Dataset<Row> onShape(Operation operation) {
    if (operation instanceof Operation.Join join) {
      return FrameJoins.join(rows, inputs.apply(join.other()), join);
    } else if (operation instanceof Operation.KeyJoin join) {
      return FrameJoins.join(rows, inputs.apply(join.other()), join);
    } else if (operation instanceof Operation.Combine combine) {
      return FrameJoins.combine(
          rows, combine.others().stream().map(inputs).toList(), combine.how());
    } else if (operation instanceof Operation.Aggregate aggregate) {
      return aggregate(aggregate);
    } else if (operation instanceof Operation.Explode explode) {
      return rows.withColumn(
          explode.name(), functions.explode_outer(NamedColumns.column(explode.name())));
    } else if (operation instanceof Operation.Unpivot unpivot) {
      Column[] ids = NamedColumns.columns(unpivot.ids());
      Column[] values = NamedColumns.columns(unpivot.values());
      return values.length == 0
          ? rows.unpivot(ids, unpivot.variableName(), unpivot.valueName())
          : rows.unpivot(ids, values, unpivot.variableName(), unpivot.valueName());
    } else if (operation instanceof Operation.Repartition repartition) {
      return repartition(repartition);
    } else if (operation instanceof Operation.Coalesce coalesce) {
      return rows.coalesce(coalesce.partitions());
    }
    return new RowChoices(rows).apply(operation);
  }

  /** Spark loses the order of a Java map. */
  private Dataset<Row> withColumns(List<Output> added) {
    ListMap<String, Column> columns = new ListMap<>();
    for (Output column : added) {
      columns = columns.updated(column.name().orElseThrow(), Dialect.column(column.sql()));
    }
    return rows.withColumns(columns);
  }

  private Dataset<Row> rename(Operation.Rename rename) {
    if (rename.isAtOnce()) {
      String[] names = rows.columns().clone();
      rename.names().forEach((old, name) -> names[NamedColumns.position(rows, old)] = name);
      return rows.toDF(NamedColumns.distinct(Arrays.asList(names), "Give each its own name."));
    }
    Dataset<Row> renamed = rows;
    for (Map.Entry<String, String> each : rename.names().entrySet()) {
      renamed = renamed.withColumnRenamed(each.getKey(), each.getValue());
    }
    return renamed;
  }

  private Dataset<Row> fill(Object value, String[] names) {
    DataFrameNaFunctions missing = rows.na();
    if (value instanceof Long whole) {
      return missing.fill(whole.longValue(), names);
    }
    if (value instanceof Double fraction) {
      return missing.fill(fraction.doubleValue(), names);
    }
    return value instanceof Boolean flag
        ? missing.fill(flag.booleanValue(), names)
        : missing.fill((String) value, names);
  }

  private Dataset<Row> aggregate(Operation.Aggregate aggregate) {
    Dataset<Row> kept = rows;
    for (Output key : aggregate.dropsNullKeys() ? aggregate.keys() : List.<Output>of()) {
      kept = kept.where(Dialect.column(key.sql()).isNotNull());
    }
    Column[] keys = columns(aggregate.keys());
    RelationalGroupedDataset groups =
        switch (aggregate.grouping()) {
          case PLAIN -> kept.groupBy(keys);
          case ROLLUP -> kept.rollup(keys);
          case CUBE -> kept.cube(keys);
        };
    Column[] results = columns(aggregate.results());
    return groups.agg(results[0], Arrays.copyOfRange(results, 1, results.length));
  }

  private Dataset<Row> repartition(Operation.Repartition repartition) {
    Column[] keys = columns(repartition.keys());
    if (repartition.partitions().isEmpty()) {
      return rows.repartition(keys);
    }
    int partitions = repartition.partitions().getAsInt();
    return keys.length == 0 ? rows.repartition(partitions) : rows.repartition(partitions, keys);
  }

  private static Column[] columns(List<Output> outputs) {
    return outputs.stream()
        .map(
            output -> {
              Column value = Dialect.column(output.sql());
              return output.name().map(value::alias).orElse(value);
            })
        .toArray(Column[]::new);
  }
}
