package io.sluice.options;

import io.sluice.error.ErrorCode;
import io.sluice.name.TableName;
import io.sluice.spec.Expectation;
import io.sluice.spec.Format;
import io.sluice.spec.Mode;
import io.sluice.spec.OptionTrait;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.ViewSpec;
import java.util.List;
import java.util.Optional;

/** Reads the options of a sink whose target is a view. */
final class ViewParser {

  private ViewParser() {}

  static ViewSpec parse(OptionValues values, WriteContext context, List<Expectation> rules) {
    values.refuseAllBut(
        OptionTrait.VIRTUAL_VIEW.options(),
        ErrorCode.UNSUPPORTED,
        "does not apply to a view, which stores no rows",
        "Remove it, or write to a path and list the view in the option sinks.");
    new ModeParser(values, context).checkForView();
    return new ViewSpec(values.given(SinkOptions.VIEW_NAME).orElseThrow(), rules);
  }

  static boolean isStored(OptionValues values) {
    boolean isView = values.valueOf(SinkOptions.TABLE_TYPE).equals("view");
    if (!isView) {
      values.forbid(
          List.of(SinkOptions.VIEW_DEFINITION),
          "is set, but table_type is not view",
          "Set table_type=view, or remove it.");
    }
    return isView;
  }

  static ViewSpec parseStored(OptionValues values, WriteContext context) {
    values.refuseAllBut(
        OptionTrait.STORED_VIEW.options(),
        ErrorCode.UNSUPPORTED,
        "does not apply to a stored view",
        "Remove it: a stored view has a table_name, a query and metadata.");
    Mode mode = new ModeParser(values, context).mode(Format.DELTA);
    if (context.isStream()) {
      throw values.conflict("a stored view cannot be a stream", "Use pipeline_view_name.");
    }
    Mode given = values.given(SinkOptions.MODE).orElse(Mode.APPEND);
    if (mode == Mode.IGNORE || (given != Mode.OVERWRITE && given != Mode.APPEND)) {
      throw values.conflict(
          "a write replaces a stored view, but the mode is '%s'".formatted(mode.label()),
          "Remove the mode.");
    }
    TableName name =
        TableNames.parse(values)
            .orElseThrow(() -> values.missing("a stored view has no table_name", "Name it."));
    return new ViewSpec(
        name.toString(),
        List.of(),
        Optional.of(
            new ViewSpec.Stored(
                name,
                values.given(SinkOptions.VIEW_DEFINITION),
                values.given(SinkOptions.COMMENT),
                values.family(SinkOptions.PROPERTY),
                values.family(SinkOptions.COLUMN_COMMENT))));
  }
}
