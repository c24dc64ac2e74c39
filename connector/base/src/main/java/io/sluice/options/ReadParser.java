package io.sluice.options;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.spec.Format;
import io.sluice.spec.Option;
import io.sluice.spec.ReadOptions;
import io.sluice.spec.ReadSpec;
import io.sluice.spec.Sharing;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TableDirectory;
import io.sluice.spec.TargetSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Turns a read's options into a {@link ReadSpec}, or refuses them. It touches no storage. */
public final class ReadParser {

  private final ReadRequest request;
  private final OptionValues values;

  private ReadParser(ReadRequest request) {
    this.request = request;
    this.values = new OptionValues(request.options(), "", Refusals.reading(targetOf(request)));
  }

  public static ReadSpec parse(ReadRequest request, TableDirectory tables) {
    return new ReadParser(request).parse(tables);
  }

  /** Refuses the options that a read of any path would. */
  public static void check(Map<String, String> options, boolean isStream) {
    parse(
        new ReadRequest(options, List.of("/table"), Optional.empty(), isStream),
        TableDirectory.NONE);
  }

  private static String targetOf(ReadRequest request) {
    List<Option<?>> keys = List.of(ReadOptions.PATH, SinkOptions.TABLE_NAME, ReadOptions.VIEW_NAME);
    return request.paths().stream()
        .filter(Objects::nonNull)
        .findFirst()
        .or(() -> OptionValues.firstOf(keys, request.options()))
        .orElse("(no path)");
  }

  private ReadSpec parse(TableDirectory tables) {
    if (request.paths().size() > 1) {
      throw values.conflict("load() was given several paths", "Read each one, and union them.");
    }
    request.paths().forEach(path -> values.add(ReadOptions.PATH.key(), path));
    Format format = values.valueOf(ReadOptions.FORMAT);
    List<Option<?>> readerOptions = readerOptions(format);
    checkKeys(readerOptions);
    if (values.given(ReadOptions.AS_STREAM).orElse(request.streaming()) != request.streaming()) {
      throw values.conflict(
          "as_stream is %s, but the call is %s".formatted(!request.streaming(), call()),
          "Remove as_stream, or use the other of read and readStream.");
    }
    Optional<String> view = values.given(ReadOptions.VIEW_NAME);
    if (view.isPresent()) {
      return view(view.get());
    }
    TableNames.locate(values, tables);
    TargetSpec target = target(format);
    Map<String, String> options = new HashMap<>();
    for (Option<?> option : readerOptions) {
      values.given(option).ifPresent(value -> options.put(option.key(), value.toString()));
    }
    return format == Format.DELTA ? delta(target, options) : folder(target, options);
  }

  /** Spark's reader for a file format checks the values itself. */
  private static List<Option<?>> readerOptions(Format format) {
    if (format == Format.DELTA) {
      return SinkOptions.of(
          ReadOptions.DELTA_BATCH, ReadOptions.DELTA_CHANGES, ReadOptions.DELTA_STREAM);
    }
    return Stream.concat(
            FormatOptions.readKeys(format).stream(), FormatOptions.STREAM_KEYS.stream())
        .<Option<?>>map(Option::ofAnyText)
        .toList();
  }

  /** Also copies {@code reader_kwargs} into the values, where the rest of the parse finds them. */
  private void checkKeys(List<Option<?>> readerOptions) {
    List<Option<?>> known = new ArrayList<>(SinkOptions.of(ReadOptions.TARGET, ReadOptions.WRITER));
    known.addAll(readerOptions);
    for (String key : new TreeSet<>(request.options().keySet())) {
      if (!OptionValues.isAmong(key, known)) {
        refuseByName(key);
        values.requireKnown("", key, known);
      }
    }
    values
        .family(ReadOptions.READER_KWARG)
        .forEach(
            (key, value) -> {
              values.requireKnown("reader_kwargs.", key, readerOptions);
              values.add(key, value);
            });
  }

  /** A key that is right elsewhere is no typo. */
  private void refuseByName(String key) {

    if (OptionValues.isAmong(key, readerOptions(Format.DELTA))) {
      throw values.conflict("option '%s' is for Delta tables".formatted(key), "Remove it.");
    }
    if (SinkOptions.GROUPS.stream().anyMatch(group -> OptionValues.isAmong(key, group.options()))) {
      throw values.conflict("option '%s' is for writes".formatted(key), "Remove it from the read.");
    }
  }

  private ReadSpec view(String name) {
    if (values.given(ReadOptions.PATH).isPresent()) {
      throw values.conflict(
          "both a path and pipeline_view_name are set", "A read has one target: keep one.");
    }
    List<Option<?>> allowed =
        List.of(
            ReadOptions.VIEW_NAME,
            ReadOptions.AS_STREAM,
            ReadOptions.PIPELINE_NAME,
            ReadOptions.NODE_NAME);
    values.refuseAllBut(
        allowed,
        ErrorCode.OPTION_CONFLICT,
        "does not apply to a view",
        "Set it on the read that the view is defined from.");
    refuseSchema("a view");
    return new ReadSpec.View(name);
  }

  private TargetSpec target(Format format) {
    Optional<String> path = values.given(ReadOptions.PATH);
    if (path.isEmpty()) {
      throw values.missing(
          "the read names no target",
          "Pass the table's folder to load(), or set table_name or pipeline_view_name.");
    }
    return TargetSpec.at(path.get(), format, TargetParser.storageOptions(values, Map.of()));
  }

  private ReadSpec folder(TargetSpec target, Map<String, String> options) {
    if (!(sharing() instanceof Sharing.Unshared)) {
      throw values.unsupported(
          "format '%s' cannot be shared, so it has no writers".formatted(target.format().label()),
          "Remove the shared options.");
    }
    if (!request.streaming()) {
      refuseInThisCall(
          FormatOptions.STREAM_KEYS.stream().<Option<?>>map(Option::ofAnyText).toList());
    }
    return new ReadSpec.Folder(target, Map.copyOf(options));
  }

  private ReadSpec delta(TargetSpec target, Map<String, String> options) {
    refuseSchema("a Delta table");
    refuseInThisCall(
        (request.streaming() ? ReadOptions.DELTA_BATCH : ReadOptions.DELTA_STREAM).options());
    refuseTogether(ReadOptions.VERSION_AS_OF, ReadOptions.TIMESTAMP_AS_OF);
    refuseTogether(ReadOptions.STARTING_VERSION, ReadOptions.STARTING_TIMESTAMP);
    refuseTogether(ReadOptions.ENDING_VERSION, ReadOptions.ENDING_TIMESTAMP);
    refuseTogether(ReadOptions.READ_CHANGE_FEED, ReadOptions.READ_CHANGE_DATA);
    Optional.ofNullable(options.remove(ReadOptions.READ_CHANGE_DATA.key()))
        .ifPresent(value -> options.put(ReadOptions.READ_CHANGE_FEED.key(), value));
    ReadSpec.Delta spec = new ReadSpec.Delta(target, sharing(), Map.copyOf(options));
    if (!request.streaming() && !spec.readsChangeFeed()) {
      values.forbid(
          List.of(
              ReadOptions.STARTING_VERSION,
              ReadOptions.STARTING_TIMESTAMP,
              ReadOptions.ENDING_VERSION,
              ReadOptions.ENDING_TIMESTAMP),
          "bounds a change feed, but readChangeFeed is not true",
          "Set readChangeFeed, or read one version with versionAsOf.");
    }
    return spec;
  }

  private Sharing sharing() {
    Sharing sharing = SharingParser.parse(values);
    if (sharing instanceof Sharing.ByColumn
        && sharing.name().isEmpty()
        && (values.has(ReadOptions.PIPELINE_NAME.key())
            || values.has(ReadOptions.NODE_NAME.key()))) {
      throw values.refusal(
          ErrorCode.WRITER_ID_MISSING,
          "only one of pipeline_name and node_name is set",
          "Set both, or shared.writer_id.");
    }
    return sharing;
  }

  private void refuseInThisCall(List<Option<?>> options) {
    values.forbid(
        options,
        "does not apply to " + call(),
        "Remove it, or use the other of read and readStream.");
  }

  private void refuseTogether(Option<?> first, Option<?> second) {
    if (values.given(first).isPresent() && values.given(second).isPresent()) {
      throw values.conflict(
          "both %s and %s are set".formatted(first.key(), second.key()), "Keep one of them.");
    }
  }

  private void refuseSchema(String target) {
    if (request.schema().isPresent()) {
      throw values.conflict(
          "the reader was given a schema, but %s has its own".formatted(target),
          "Remove schema(), and select or cast the columns.");
    }
  }

  private String call() {
    return request.streaming() ? "readStream" : "read";
  }
}
