package io.sluice.definition.secret;

import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.SecretMarks;
import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Refuses a secret wherever it would be stored, or become a name or an identity. What is left are
 * the options of readers and writers, a source's connection, and the steps of a computed node.
 */
public record SecretUses(Problems problems) {
  private static final String SOURCE = "nodes\\.sources?\\.";
  private static final String SINK = "nodes\\.sinks\\.((sinks|quarantine)\\.)*";
  private static final String STEP = "nodes\\.transformer\\.nodes\\.";
  private static final Pattern ALLOWED =
      Pattern.compile(
          String.join(
              "|",
              SOURCE + ".*",
              SINK
                  + "(writer_kwargs|kafka|d?fs|custom_writer\\.(args|func_args|func_kwargs))(\\..*)?",
              SINK + "writer_methods\\.options?\\..*",
              STEP + "(expr|func_args|func_kwargs)(\\..*)?"));

  /** Of the places above, those that hold a name or are stored after all. */
  private static final Pattern STORED =
      Pattern.compile(
          String.join(
              "|",
              SOURCE
                  + "(name|type|format|(table|schema|catalog|node)_name|schema\\w*|selects|renames|drops|drop_duplicates|data)(\\..*)?",
              SOURCE + "(custom_reader(\\.func_name)?|reader_methods\\.(?!options?\\.).*)",
              "(%s|%s)(.*\\.)?(paths?|basepath|checkpointlocation|schema(tracking)?location|sourcearchivedir|rescueddatacolumn|schemahints|topic|subscribe\\w*)"
                  .formatted(SOURCE, SINK),
              SINK + ".*\\.(usermetadata|txnappid|txnversion|replacewhere|delta\\..*)"));

  private static final Pattern SPARK_SQL =
      Pattern.compile(STEP + "expr(\\..*)?|" + SOURCE + "(sql|filter)");
  private static final Pattern DATABASE_SQL =
      Pattern.compile(SOURCE + ".*\\.(query|dbtable|preparequery|sessioninitstatement)(\\.value)?");
  private static final Pattern JAAS = Pattern.compile(".*\\.jaas\\.config(\\.value)?");
  private static final Pattern ARGUMENT = Pattern.compile(STEP + "func_.*");

  public static void refuse(Location location, String what, Problems problems) {
    problems.invalid(
        location,
        "a secret cannot be part of %s, which is stored or shown".formatted(what),
        "Use a variable here. Secrets belong in the options of a source or a sink.");
  }

  /** A text that names something, and so may hold no secret. */
  public static Optional<Yaml.Text> name(
      Yaml value, String what, Location location, Problems problems) {
    Optional<Yaml.Text> name = problems.text(value, what);
    if (name.isPresent() && name.get().isSecret()) {
      refuse(location, what, problems);
      return Optional.empty();
    }
    return name;
  }

  /** The pipeline with the values of its secrets, and without those that are refused. */
  public Yaml check(Yaml pipeline) {
    return check(pipeline, "", false);
  }

  private Yaml check(Yaml value, String place, boolean inView) {
    if (value instanceof Yaml.Text text
        && (text.isSecret() || problems.marks().occurIn(text.text()))) {
      boolean isViewSql =
          inView && (place.startsWith("nodes.transformer.") || place.matches(SOURCE + ".*"));
      if (isViewSql || !ALLOWED.matcher(place).matches() || STORED.matcher(place).matches()) {
        refuse(
            text.location(),
            isViewSql ? "a view's SQL" : "'%s'".formatted(place.replaceFirst("^nodes\\.", "")),
            problems);
        return new Yaml.Refused(text.location());
      }
      return revealed(text, place);
    } else if (value instanceof Yaml.Sequence list) {
      return list.map(item -> check(item, place, inView));
    } else if (value instanceof Yaml.Mapping keys) {
      boolean isView = inView || (place.equals("nodes") && storesView(keys));
      return keys.map(entry -> check(entry.value(), inside(place, keys, entry), isView));
    }
    return value;
  }

  private Yaml revealed(Yaml.Text text, String place) {
    Set<Yaml.Trait> traits = EnumSet.of(Yaml.Trait.SECRET, Yaml.Trait.STRING);
    traits.addAll(text.traits());
    try {
      return new Yaml.Text(valueAt(place, text), text.location(), traits);
    } catch (SqlMistake mistake) {
      mistake.reportTo(problems);
      return new Yaml.Refused(text.location());
    }
  }

  private String valueAt(String place, Yaml.Text text) {
    SecretMarks marks = problems.marks();
    if (ARGUMENT.matcher(place).matches()) {
      return text.text(); // Only its parameter tells whether it is SQL, Python or a plain value.
    } else if (SPARK_SQL.matcher(place).matches()) {
      return marks.reveal(text, SecretMarks.Language.SPARK_SQL);
    } else if (DATABASE_SQL.matcher(place).matches()) {
      return marks.reveal(text, SecretMarks.Language.DATABASE_SQL);
    }
    return JAAS.matcher(place).matches()
        ? marks.reveal(text, SecretMarks.Language.JAAS)
        : marks.reveal(text.text());
  }

  /** Dotted and in lower case. An argument of {@code option} is placed under the option's name. */
  private static String inside(String place, Yaml.Mapping object, Yaml.Entry entry) {
    String key = entry.key();
    if (place.endsWith("er_methods") && !key.equalsIgnoreCase("name")) {
      Optional<Yaml> option =
          object.get("args").orElse(null) instanceof Yaml.Sequence arguments
              ? arguments.items().stream().findFirst()
              : object.at("kwargs", "key");
      if (option.orElse(null) instanceof Yaml.Text name && name.isSecret()) {
        return place + ".args";
      }
      key = word(object.get("name")) + "." + word(option);
    }
    return (place.isEmpty() ? key : place + "." + key).toLowerCase(Locale.ROOT);
  }

  private static boolean storesView(Yaml.Mapping node) {
    return node.get("sinks").orElse(null) instanceof Yaml.Sequence sinks
        && sinks.items().stream()
            .anyMatch(sink -> word(sink.at("table_type")).equalsIgnoreCase("view"));
  }

  private static String word(Optional<Yaml> value) {
    return value.orElse(null) instanceof Yaml.Text text && !text.isSecret()
        ? text.text().strip()
        : "";
  }
}
