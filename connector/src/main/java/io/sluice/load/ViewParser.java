package io.sluice.load;

import io.sluice.error.ErrorCode;
import io.sluice.spec.Expectation;
import io.sluice.spec.Option;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.ViewSpec;
import java.util.List;
import java.util.stream.Stream;

/** Reads the options of a sink whose target is a virtual view. */
final class ViewParser {
  /** A view is replaced whatever the mode, and a reset leaves it alone. */
  private static final List<Option<?>> ACCEPTED =
      Stream.concat(
              SinkOptions.RULES.stream(),
              Stream.<Option<?>>of(
                  SinkOptions.VIEW_NAME,
                  SinkOptions.MODE,
                  SinkOptions.REFRESH,
                  SinkOptions.FULL_REFRESH,
                  SinkOptions.RESET_MODE,
                  SinkOptions.AS_STREAM,
                  SinkOptions.PIPELINE_NAME,
                  SinkOptions.NODE_NAME,
                  SinkOptions.CHECKPOINT_LOCATION,
                  SinkOptions.CHECKPOINT_PATH,
                  SinkOptions.QUERY_NAME))
          .toList();

  private ViewParser() {}

  static ViewSpec parse(OptionValues values, Frame frame, List<Expectation> rules) {
    values.refuseAllBut(
        ACCEPTED,
        ErrorCode.UNSUPPORTED,
        "does not apply to a view, which stores no rows",
        "Remove it, or write to a path and list the view in the option sinks.");
    new ModeParser(values, frame).checkForView();
    return new ViewSpec(values.given(SinkOptions.VIEW_NAME).orElseThrow(), rules);
  }
}
