package io.sluice.expr.python;

import io.sluice.expr.python.ColumnSql.Api;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** PySpark's {@code when(c, v)} and Narwhals' {@code when(c).then(v)}, with their otherwise. */
record CaseChain(ColumnTranslator translator) {
  static final Set<String> METHODS = Set.of("when", "then", "otherwise");

  ColumnSql translate(Python.Call last) {
    List<Python.Call> calls = new ArrayList<>(List.of(last));
    while (calls.get(0).function() instanceof Python.Attribute method
        && method.owner() instanceof Python.Call earlier) {
      calls.add(0, earlier);
    }
    String shape = calls.stream().map(CaseChain::name).collect(Collectors.joining(" ", "", " "));
    Api api =
        ColumnTranslator.path(calls.get(0).function()).matches("(nw|pl)\\..*")
                || shape.contains("then")
            ? Api.NARWHALS
            : Api.SPARK;
    if (!shape.matches((api == Api.SPARK ? "(when )+" : "(when then )+") + "(otherwise )?")) {
      throw new Python.Refusal(
          "write F.when(c, v).otherwise(v), or nw.when(c).then(v).otherwise(v)");
    }
    StringBuilder sql = new StringBuilder("CASE");
    List<ColumnSql> values = new ArrayList<>();
    List<ColumnSql> conditions = new ArrayList<>();
    for (Python.Call call : calls) {
      String name = name(call);
      Arguments arguments = new Arguments(name, call);
      if (name.equals("when")) {
        List<ColumnSql> all =
            (api == Api.SPARK
                    ? List.of(arguments.required("condition"))
                    : arguments.several("predicates"))
                .stream().map(each -> translator.column(each, api)).toList();
        conditions.addAll(all);
        sql.append(" WHEN ").append(ColumnSql.joined(all, " AND "));
      }
      if (!name.equals("when") || api == Api.SPARK) {
        Python given = arguments.required("value");
        ColumnSql value =
            api == Api.SPARK ? translator.value(given) : translator.column(given, api);
        values.add(value);
        sql.append(name.equals("otherwise") ? " ELSE " : " THEN ").append(value.marked());
      }
      arguments.finish(sql);
    }
    ColumnSql result =
        ColumnSql.of(
            sql + " END", api, Stream.concat(values.stream(), conditions.stream()).toList());
    return values.get(0).isText() ? result.asText() : result;
  }

  private static String name(Python.Call call) {
    return call.function() instanceof Python.Attribute method
        ? method.name()
        : ColumnTranslator.path(call.function());
  }
}
