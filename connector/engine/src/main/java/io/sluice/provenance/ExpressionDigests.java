package io.sluice.provenance;

import io.sluice.interop.Scala;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionWithRandomSeed;
import org.apache.spark.sql.catalyst.expressions.GetArrayStructFields;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.HashExpression;
import org.apache.spark.sql.catalyst.expressions.InheritAnalysisRules;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Predicate;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.TimeZoneAwareExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Product;

/**
 * Hashes the expressions of one operator. A column stands for how it is computed, so it does not
 * matter under which name, or through how many projections, it arrives.
 *
 * @param columns those that the operator sees
 * @param subqueries hashes a plan that may refer to these columns
 * @param onAggregate sees each aggregate function, in the order in which a stream stores them
 * @param settings takes those that an expression depends on
 * @param parameters how many the lambda functions around the expression have
 */
record ExpressionDigests(
    Map<ExprId, Digest> columns,
    BiFunction<LogicalPlan, Map<ExprId, Digest>, Digest> subqueries,
    UnaryOperator<Digest> onAggregate,
    Map<String, String> settings,
    int parameters) {
  private static final String TOLERANT = "tolerant ";
  private static final String SPELT = "spelt ";

  /** Fields that differ each time that a query is analyzed, or that repeat a setting. */
  private static final Set<String> INCIDENTAL =
      Set.of("ansiEnabled", "failOnError", "id", "qualifier", "seed", "timeZoneId");

  /** They find a field by its name, so it is the same whatever else their schema has. */
  private static final Set<String> PARSERS = Set.of("JsonToStructs", "XmlToStructs");

  Digest of(Expression expression) {
    if (expression instanceof Alias alias) {
      return of(alias.child());
    }
    if (expression instanceof Cast cast && isCoercion(cast)) {
      return of(cast.child());
    }
    if (expression instanceof NamedExpression named) {
      Digest known = columns.get(named.exprId());
      return known != null ? known : Digest.of(named instanceof Attribute ? "output" : "variable");
    }
    if (expression instanceof TimeZoneAwareExpression zoned
        && zoned.timeZoneId().isDefined()
        && (!(expression instanceof Cast cast) || cast.needsTimeZone())) {
      ZoneId zone = zoned.zoneId().normalized();
      settings.put("spark.sql.session.timeZone", zone.getId().equals("Z") ? "UTC" : zone.getId());
    }
    Digest digest = special(expression).orElseGet(() -> ofFields(expression));
    for (String spelling : spellingsIn(expression)) {
      digest = digest.needing(SPELT + digest.hash() + spelling);
    }
    return expression.prettyName().startsWith("try_")
        ? digest.needing(TOLERANT + digest.hash())
        : digest;
  }

  /**
   * What tells an expression from the same one with {@code try_cast} and its like. That is no part
   * of the hash, since the state of the one serves the other.
   */
  static String toleranceOf(Digest digest) {
    return "?"
        .repeat((int) digest.needs().stream().filter(part -> part.startsWith(TOLERANT)).count());
  }

  /**
   * The type of each number or date whose text or hash it is made from, by a hash of that use.
   * Those change when the type is widened: 3 becomes 3.000000.
   */
  static Map<String, String> spellingsOf(Digest digest) {
    Map<String, String> types = new TreeMap<>();
    for (String need : digest.needs()) {
      if (need.startsWith(SPELT)) {
        int colon = need.lastIndexOf(':');
        types.put(Digest.ofText(need.substring(0, colon)), need.substring(colon + 1));
      }
    }
    return types;
  }

  private static List<String> spellingsIn(Expression expression) {
    boolean hashes = expression instanceof HashExpression;
    List<String> found = new ArrayList<>();
    if (hashes
        || expression.nodeName().startsWith("StructsTo")
        || (expression instanceof Cast cast && cast.dataType() instanceof StringType)) {
      List<Expression> values = Scala.list(expression.children());
      for (int index = 0; index < values.size(); index++) {
        addSpellings("." + index, values.get(index).dataType(), hashes, found);
      }
    }
    return found;
  }

  private static void addSpellings(String path, DataType type, boolean hashes, List<String> found) {
    if (type instanceof StructType struct) {
      for (StructField field : struct.fields()) {
        addSpellings(path + "." + field.name(), field.dataType(), hashes, found);
      }
    } else if (type instanceof ArrayType array) {
      addSpellings(path + "[]", array.elementType(), hashes, found);
    } else if (type instanceof NumericType || type instanceof DatetimeType) {
      found.add(path + ":" + (type instanceof IntegralType && !hashes ? "integer" : textOf(type)));
    }
  }

  List<Digest> ofAll(scala.collection.Seq<? extends Expression> expressions) {
    return Scala.list(expressions).stream().map(this::of).toList();
  }

  /** Of an expression or an operator, without its child operators. */
  Digest ofFields(Product node) {
    List<Digest> parts = new ArrayList<>();
    for (int index = 0; index < node.productArity(); index++) {
      String field = node.productElementName(index);
      if (!INCIDENTAL.contains(field)
          && !(field.equals("schema") && PARSERS.contains(node.productPrefix()))) {
        add(node.productElement(index), parts);
      }
    }
    return node instanceof Predicate
        ? ofTest(node.productPrefix(), parts)
        : Digest.of(node.productPrefix(), parts);
  }

  static String textOf(DataType type) {
    return type.catalogString().toLowerCase(Locale.ROOT);
  }

  /** Spark adds and moves such casts when an input's type widens, though the query is the same. */
  private static boolean isCoercion(Cast cast) {
    DataType from = cast.child().dataType();
    return cast.getTagValue(Cast.USER_SPECIFIED_CAST()).isEmpty()
        && (from instanceof NullType
            || (from instanceof NumericType && cast.dataType() instanceof NumericType));
  }

  private static Digest ofTest(String name, List<Digest> parts) {
    List<Digest> variable = parts.stream().filter(part -> !part.needs().isEmpty()).toList();
    return Digest.of(name, parts).withFormulaOf(Digest.of(name, variable));
  }

  private Optional<Digest> special(Expression expression) {
    Digest digest;
    if (expression instanceof Literal literal) {
      digest = Digest.of(literal.dataType().typeName() + " " + textOf(literal));
    } else if (expression instanceof AggregateExpression aggregate) {
      digest = onAggregate.apply(Digest.of(textOf(aggregate.dataType()), ofFields(aggregate)));
    } else if (expression instanceof EqualTo equal) {
      digest = ofEquality(ofAll(equal.children()));
    } else if (expression instanceof GetStructField field) {
      // Not by its position, which changes when the struct gains a field.
      String name = field.childSchema().fields()[field.ordinal()].name();
      digest = ofField("." + name, of(field.child()));
    } else if (expression instanceof GetArrayStructFields field) {
      digest = ofField("[]." + field.field().name(), of(field.child()));
    } else if (expression instanceof CreateNamedStruct struct) {
      String names = struct.names().mkString(",").toLowerCase(Locale.ROOT);
      digest = Digest.of("struct " + names, ofAll(struct.valExprs()));
    } else if (expression instanceof LambdaFunction function) {
      digest = withParametersOf(function).of(function.function());
    } else if (expression instanceof SubqueryExpression subquery) {
      digest = Digest.of(expression.nodeName(), subqueries.apply(subquery.plan(), columns));
    } else if (expression instanceof ExpressionWithRandomSeed random) {
      List<Expression> inputs = Scala.list(expression.children());
      inputs.remove(random.seedExpression());
      digest = Digest.of(expression.nodeName(), ofAll(Scala.seq(inputs)));
    } else if (expression instanceof InheritAnalysisRules replaced) {
      List<Digest> parts = ofAll(replaced.parameters());
      String name = expression.nodeName();
      digest = name.equals("Between") ? ofTest(name, parts) : Digest.of(name, parts);
    } else {
      return Optional.empty();
    }
    return Optional.of(digest);
  }

  /** Either way round, but for the order in which a stream stores what it needs. */
  private static Digest ofEquality(List<Digest> sides) {
    Comparator<Digest> order = Comparator.comparing(Digest::formula).thenComparing(Digest::hash);
    Digest test = ofTest("=", sides.stream().sorted(order).toList());
    return new Digest(test.hash(), test.formula(), Digest.of("=", sides).needs());
  }

  /** It notes the field for the struct, and for each struct around that. */
  private static Digest ofField(String name, Digest struct) {
    Digest field = Digest.of(name.toLowerCase(Locale.ROOT), struct);
    for (String need : struct.needs()) {
      if (need.endsWith(" " + struct.hash())) {
        field = field.needing(need + " " + field.hash());
      }
    }
    return field.needing(StatefulOperator.fieldsOf(struct) + " " + field.hash());
  }

  /** Spark would print a time in the session's zone. */
  private static String textOf(Literal literal) {
    return literal.value() instanceof Number number ? number.toString() : literal.toString();
  }

  private ExpressionDigests withParametersOf(LambdaFunction function) {
    Map<ExprId, Digest> inner = new HashMap<>(columns);
    int known = parameters;
    for (NamedExpression parameter : Scala.list(function.arguments())) {
      inner.put(parameter.exprId(), Digest.of("parameter " + known++));
    }
    return new ExpressionDigests(inner, subqueries, onAggregate, settings, known);
  }

  /** Any other object, such as a user's function, has no text that stays the same. */
  private void add(@Nullable Object field, List<Digest> parts) {
    if (field instanceof Expression expression) {
      parts.add(of(expression));
    } else if (field instanceof DataType type) {
      parts.add(Digest.of(textOf(type)));
    } else if (field instanceof String || field instanceof Number || field instanceof Boolean) {
      parts.add(Digest.of(field.toString()));
    } else if (field instanceof scala.collection.Map<?, ?> options) {
      Map<String, String> sorted = new TreeMap<>();
      Scala.javaMap(options).forEach((key, value) -> sorted.put("" + key, "" + value));
      parts.add(Digest.of(sorted.toString()));
    } else if (field instanceof scala.collection.IterableOnce<?> items) {
      List<Digest> inner = new ArrayList<>();
      Scala.list(items.iterator().toList()).forEach(item -> add(item, inner));
      if (!inner.isEmpty()) {
        parts.add(Digest.of("list", inner));
      }
    } else if (field instanceof Product constant
        && (constant.productArity() == 0 || constant instanceof scala.Tuple2)) {
      parts.add(ofFields(constant));
    }
  }
}
