package io.sluice.frontend.dlt;

import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.SqlTokens;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.expr.sql.DatabricksFunctions;
import io.sluice.expr.sql.SqlEdits;
import io.sluice.expr.sql.SqlLexer;
import io.sluice.expr.sql.SqlLexer.Token;
import io.sluice.expr.sql.SqlTables;
import io.sluice.frontend.dlt.DltDataset.Kind;
import io.sluice.name.Names;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/**
 * A flow's query as a native step. Each stream and each call of a reader becomes a named source,
 * and each name gets the parts that it lacks. All else stays as it was written, on its own line.
 */
final class DltQuery implements FlowQuery {
  private final List<Yaml> sources = new ArrayList<>();
  private final List<Read> reads = new ArrayList<>();
  private final List<Integer> streamStarts = new ArrayList<>();
  private final SqlEdits edits = new SqlEdits();

  private final DltFlow flow;
  private final DltCatalog catalog;
  private final DltReaders readers;
  private final SqlTokens tokens;
  private final List<Token> list;
  private final DltQualifiers qualifiers;
  private boolean readsOnlyTables = true;

  /** Of a query in Python, all of whose other tables become sources. */
  private final Optional<Set<String>> localViews;

  DltQuery(DltFlow flow, DltDataset target, DltCatalog catalog, DltReaders readers) {
    this(
        flow,
        target.kind() == Kind.TEMPORARY_VIEW || target.declaration().mapsColumnNames(),
        catalog,
        readers,
        Optional.empty());
  }

  private DltQuery(
      DltFlow flow,
      boolean keepsNames,
      DltCatalog catalog,
      DltReaders readers,
      Optional<Set<String>> localViews) {
    this.localViews = localViews;
    this.flow = flow;
    this.catalog = catalog;
    this.readers = readers;
    this.tokens = SqlTokens.of(flow.query());
    this.list = tokens.list();
    // Spark's parser knows neither the readers' calls nor all forms of a table's options.
    StringBuilder plain = new StringBuilder(flow.query().text());
    for (int index = 1; index < list.size(); index++) {
      SqlTokens ahead = tokens.ahead(index);
      if (ahead.atAny(DltReaders.CALLS) && !list.get(index - 1).is(".")) {
        call(index, keepsNames, plain);
      } else if (ahead.ahead(1).at("(") && isStreamed(index)) {
        refuseService(list.get(index));
      } else if (ahead.accept("WITH") && ahead.at("(")) {
        ahead.group("the options");
        overwrite(plain, list.get(index).start(), endBefore(ahead), "WITH(a)");
      }
    }
    List<SqlTables.Mention> tables = SqlTables.in(plain.toString());
    this.qualifiers = new DltQualifiers(list, tables);
    tables.forEach(this::table);
    qualifiers.addTo(edits);
  }

  /** Its SQL has each source as a quoted name. */
  static DltQuery ofPython(
      DltFlow flow, DltCatalog catalog, DltReaders readers, Set<String> views) {
    return new DltQuery(flow, true, catalog, readers, Optional.of(views));
  }

  static boolean hasWatermark(SqlTokens sql) {
    return IntStream.range(0, sql.list().size()).anyMatch(index -> sql.ahead(index).at("DELAY OF"));
  }

  @Override
  public Optional<Yaml> firstStep() {
    return Optional.empty();
  }

  @Override
  public List<Yaml> sources() {
    return sources;
  }

  @Override
  public List<Read> reads() {
    return reads;
  }

  @Override
  public boolean isStream() {
    return !streamStarts.isEmpty();
  }

  @Override
  public boolean readsOnlyTables() {
    return readsOnlyTables;
  }

  @Override
  public boolean hasWatermark() {
    return hasWatermark(tokens);
  }

  @Override
  public boolean aggregatesStream() {
    return StreamAggregates.occurIn(list, streamStarts);
  }

  @Override
  public Yaml.Text sql() {
    return flow.query().withText(edits.applyTo(flow.query().text()));
  }

  private void call(int index, boolean keepsNames, StringBuilder plain) {
    boolean isEnclosed = index > 1 && tokens.ahead(index - 2).at("STREAM (");
    int first = isEnclosed ? index - 2 : list.get(index - 1).is("STREAM") ? index - 1 : index;
    boolean isStream = first < index || list.get(index).is("cloud_files");
    SqlTokens after = tokens.ahead(index);
    MappingBuilder source =
        readers.read(after, new DltReaders.Use(isStream, flow.once(), keepsNames));
    if (isEnclosed) {
      after.expect(")");
    }
    readsOnlyTables = false;
    replace(list.get(first).start(), after, source, isStream);
    overwrite(plain, list.get(first).start(), endBefore(after), "{call}");
  }

  private boolean isStreamed(int index) {
    return list.get(index - 1).is("STREAM")
        || (index > 1 && tokens.ahead(index - 2).at("STREAM ("));
  }

  /** No session could supply a function that streams. */
  private static void refuseService(Token function) {
    if (DatabricksFunctions.isForeign(function.text()) || function.is("event_log")) {
      throw SqlMistake.unsupported(
          function.location(),
          "a stream from Databricks' %s()".formatted(function.text()),
          "Stream a table, read_files or read_kafka.");
    }
  }

  /** All offsets stay as they are. */
  private static void overwrite(StringBuilder sql, int start, int end, String text) {
    sql.replace(
        start,
        end,
        end - start < text.length()
            ? " ".repeat(end - start)
            : StringUtils.rightPad(text, end - start));
  }

  private void table(SqlTables.Mention table) {
    if (table.name().size() == 1 && localViews.orElse(Set.of()).contains(table.name().get(0))) {
      return;
    }
    Location at = list.get(indexAt(table.start())).location();
    Optional<DltDataset> own = catalog.find(table.name(), flow.scope(), at);
    own.ifPresent(dataset -> reads.add(new Read(dataset, table.isStream(), at)));
    List<String> name =
        own.map(DltDataset::storedName)
            .orElseGet(
                () -> isPath(table.name()) ? table.name() : flow.scope().qualified(table.name()));
    Optional<Yaml.Text> path = own.flatMap(dataset -> dataset.declaration().path());
    boolean isView = own.filter(dataset -> dataset.kind() == Kind.TEMPORARY_VIEW).isPresent();
    // Native SQL would take a view's name for a table that has it too, and an outside table's for a
    // flow.
    boolean isAmbiguous =
        isView
            || (localViews.isPresent() && !table.hasModifier())
            || (own.isEmpty() && catalog.isNodeName(name))
            || (name.size() == 1 && table.needsQualifier());
    List<String> known = isView ? List.of("live", name.get(0)) : name;
    readsOnlyTables &= !isView;
    if (!table.isStream() && path.isEmpty() && !isAmbiguous) {
      if (!name.equals(table.name())) {
        String quoted = name.stream().map(Names::quoted).collect(Collectors.joining("."));
        edits.put(table.start(), table.end(), quoted);
      }
      if (table.hasModifier() || !table.hasAlias()) {
        qualifiers.add(
            table.name(), known, table.hasModifier() ? Optional.empty() : Optional.of(table.end()));
      }
      return;
    }
    MappingBuilder source = new MappingBuilder(at);
    if (isView) {
      source.put("node_name", name.get(0)).put("whole_sink", "true");
    } else if (path.isPresent() || isPath(name)) {
      source
          .put("path", path.orElse(new Yaml.Text(name.get(name.size() - 1), at)))
          .put("format", path.isPresent() ? "delta" : name.get(0));
    } else {
      source.put("table_name", String.join(".", name));
    }
    SqlTokens after = tokens.ahead(indexAt(table.end()));
    if (after.at("WITH (")) {
      after.expect("WITH");
      source.put("reader_kwargs", readers.tableOptions(after.group("the options"), at));
    }
    replace(table.start(), after, source, table.isStream());
    // Columns go on being qualified by the table's name.
    if (!table.hasAlias()) {
      int aliasAt = Math.max(table.aliasAt(), endBefore(after));
      qualifiers.add(table.name(), known, Optional.of(aliasAt));
      edits.alias(aliasAt, table.name().get(table.name().size() - 1));
    }
  }

  /** Puts a source in the place of all from the start up to the tokens that are left. */
  private void replace(int start, SqlTokens left, MappingBuilder source, boolean isStream) {
    String name = "input_" + (sources.size() + 1);
    // What runs once reads all that there is, as a batch does.
    boolean asStream = isStream && !flow.once();
    sources.add(source.put("name", name).put("as_stream", String.valueOf(asStream)).build());
    String placeholder = "{sources.%s}".formatted(name);
    edits.put(
        start,
        endBefore(left),
        localViews.isPresent() ? " " + Names.quoted(placeholder) : placeholder);
    if (isStream) {
      streamStarts.add(start);
    }
  }

  private static boolean isPath(List<String> name) {
    return name.size() == 2 && name.get(1).contains("/");
  }

  private int endBefore(SqlTokens left) {
    return list.get(list.size() - left.list().size() - 1).end();
  }

  /** Of the first token from this offset on. */
  private int indexAt(int offset) {
    int found =
        Collections.binarySearch(
            list,
            new Token(SqlLexer.Kind.WORD, "", offset, flow.location()),
            Comparator.comparingInt(Token::start));
    return found < 0 ? -found - 1 : found;
  }
}
