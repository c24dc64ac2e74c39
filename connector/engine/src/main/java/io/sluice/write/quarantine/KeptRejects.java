package io.sluice.write.quarantine;

import io.sluice.catalyst.GuardedCondition;
import io.sluice.catalyst.RowCompiler;
import io.sluice.error.Refusals;
import io.sluice.merge.EventInput;
import io.sluice.quality.Rules;
import io.sluice.spec.Expectation;
import io.sluice.spec.Sharing;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TargetSpec;
import io.sluice.write.destination.Destination;
import io.sluice.write.destination.QuarantineSources;
import io.sluice.write.destination.SinkRequest;
import io.sluice.write.ownership.OverwriteScope;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/**
 * The rejects that earlier writes of the same sinks have left.
 *
 * @param sinks the write's, under the options that their tables store
 * @param mayRepeat a sink replaces rows but not all earlier rejects, so that one input row may be
 *     there more than once
 */
public record KeptRejects(Store store, List<SinkSpec> sinks, boolean mayRepeat) {
  /**
   * Where they are.
   *
   * @param rival another sink whose rejects lie among them
   */
  public record Store(TargetSpec target, Sharing owner, Optional<String> rival) {}

  /** Empty if the write with these sinks has no quarantine yet. */
  public static Optional<KeptRejects> of(List<Destination> all) {
    Destination keeper =
        all.stream()
            .filter(sink -> sink.request().spec().isQuarantine() && sink.place().isPresent())
            .findFirst()
            .orElse(all.get(0));
    Optional<Store> store =
        keeper.request().spec().isQuarantine()
            ? storeOf(keeper)
            : Quarantine.of(keeper).flatMap(Quarantine::store);
    boolean mayRepeat =
        !(scopeOf(keeper) instanceof OverwriteScope.Everything)
            && all.stream().anyMatch(sink -> !(scopeOf(sink) instanceof OverwriteScope.Append));
    List<SinkSpec> sinks = all.stream().map(sink -> sink.request().spec()).toList();
    return store.map(found -> new KeptRejects(found, sinks, mayRepeat));
  }

  /** Those that the write would apply to each row today. */
  public List<Expectation> rules() {
    return sinks.get(0).expectations().stream()
        .filter(rule -> rule.type() == Expectation.Type.ROW)
        .toList();
  }

  /** For each of these input rows, the sorted names of the rules that it breaks, as in a write. */
  public Column brokenRules(Dataset<Row> input) {
    SparkSession session = input.sparkSession();
    Refusals refusals = store.target().refusals();
    Optional<Function<List<String>, Optional<Column>>> exemption =
        sinks.stream()
            .flatMap(sink -> sink.merge().stream())
            .findFirst()
            .map(merge -> new EventInput(session, refusals, merge, input.schema())::exemptFrom);
    Rules.compile(session, refusals, input.schema(), rules(), exemption); // For its refusals.
    RowCompiler compiler = new RowCompiler(session, input.schema());
    Column[] names =
        rules().stream()
            .map(
                rule -> {
                  Column condition = Rules.conditionOf(session, compiler, rule, exemption);
                  return functions.when(
                      functions.not(new GuardedCondition(input, condition).passes()), rule.name());
                })
            .toArray(Column[]::new);
    return functions.sort_array(
        functions.array_compact(
            functions.array(names).cast(DataTypes.createArrayType(DataTypes.StringType))));
  }

  private static OverwriteScope scopeOf(Destination sink) {
    return sink.narrow(sink.request().scope());
  }

  private static Optional<Store> storeOf(Destination sink) {
    SinkRequest request = sink.request();
    if (sink.place().isEmpty()) {
      return Optional.empty();
    }
    Optional<String> rival =
        request
            .snapshot()
            .flatMap(table -> QuarantineSources.rivalOfDirectWrite(table, request.refusals()));
    return Optional.of(new Store(request.spec().target(), request.spec().sharing(), rival));
  }
}
