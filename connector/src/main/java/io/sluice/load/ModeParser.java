package io.sluice.load;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.spec.Format;
import io.sluice.spec.Mode;
import io.sluice.spec.Refresh;
import io.sluice.spec.SinkOptions;
import java.util.Optional;

/** Settles a sink's mode and refresh between its options and its frame. */
record ModeParser(OptionValues values, Frame frame) {
  Mode mode(Format format) {
    checkKindOfFrame();
    Mode mode = values.given(SinkOptions.MODE).orElse(frame.mode());
    if (mode == Mode.MERGE) {
      throw format == Format.DELTA
          ? unsupported(mode, "", "Use append or overwrite: this version does not merge.")
          : needsDelta(mode, format);
    }
    if (frame.isStream() && mode != frame.mode()) {
      throw values.conflict(
          "mode '%s' differs from the stream's outputMode '%s'"
              .formatted(mode.label(), frame.mode().label()),
          "Remove the option mode, or call outputMode to match. refresh=full makes a stream's first"
              + " batch replace.");
    }
    if (!frame.isStream() && mode.isForStreamsOnly()) {
      throw values.conflict(
          "mode '%s' is for streams, but the frame is a batch".formatted(mode.label()),
          "Use append or overwrite.");
    }
    if (mode == Mode.UPDATE) {
      throw format == Format.DELTA
          ? unsupported(
              mode, "", "Use append or complete, or a custom_writer: this version does not merge.")
          : needsDelta(mode, format);
    }
    return mode == Mode.ERRORIFEXISTS ? Mode.ERROR : mode;
  }

  /** The writer decides what becomes of earlier rows. Spark's default mode asks for nothing. */
  Mode modeForCustomWriter() {
    checkKindOfFrame();
    if (values
            .given(SinkOptions.MODE)
            .filter(mode -> !frame.isStream() || mode != frame.mode())
            .isPresent()
        || frame.mode() == Mode.OVERWRITE
        || frame.mode() == Mode.IGNORE) {
      throw values.conflict(
          "custom_writer decides how rows are written, but the mode '%s' is set too"
              .formatted(values.given(SinkOptions.MODE).orElse(frame.mode()).label()),
          "Remove the mode. refresh=full clears the sink's path before the writer runs.");
    }
    return frame.mode() == Mode.COMPLETE ? Mode.COMPLETE : Mode.APPEND;
  }

  void checkForView() {
    checkKindOfFrame();
    if (values.given(SinkOptions.MODE).equals(Optional.of(Mode.MERGE))) {
      throw unsupported(Mode.MERGE, " for a view", "Remove it: a write replaces the view.");
    }
  }

  Refresh refresh() {
    if (!values.valueOf(SinkOptions.FULL_REFRESH)) {
      return values.valueOf(SinkOptions.REFRESH);
    }
    if (values.given(SinkOptions.REFRESH).orElse(Refresh.FULL) != Refresh.FULL) {
      throw values.conflict("full_refresh is true, but refresh is not 'full'", "Keep one of them.");
    }
    return Refresh.FULL;
  }

  private void checkKindOfFrame() {
    if (values.given(SinkOptions.AS_STREAM).orElse(frame.isStream()) != frame.isStream()) {
      throw values.conflict(
          "as_stream is %s, but the frame is a %s"
              .formatted(!frame.isStream(), frame.isStream() ? "stream" : "batch"),
          "Remove as_stream, or read the source the other way.");
    }
  }

  private PipelineException needsDelta(Mode mode, Format format) {
    return unsupported(
        mode,
        " for format '%s'".formatted(format.label()),
        "Use format=delta: plain files cannot change single rows.");
  }

  private PipelineException unsupported(Mode mode, String where, String remedy) {
    return values
        .refusals()
        .of(
            ErrorCode.UNSUPPORTED,
            "mode '%s' is not supported%s".formatted(mode.label(), where),
            remedy);
  }
}
