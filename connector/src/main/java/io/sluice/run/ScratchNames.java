package io.sluice.run;

import io.sluice.spec.Fixture;
import io.sluice.spec.NodeSink;
import io.sluice.spec.PipelineSpec;
import io.sluice.spec.TargetSpec;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Words a fixture's messages without its scratch folders, which the user has never seen. */
record ScratchNames(PipelineSpec pipeline, Fixture fixture, ScratchSinks sinks) {
  /** Each stand-in gets the name of the sink or input that it stands for. */
  String shown(String text) {
    Path folder = sinks.folder();
    String shown = Failures.hide(text, pipeline.secrets());
    for (NodeSink sink : sinks.node().sinks()) {

      shown = renamed(shown, sinks.rowsOf(sink), nameOf(sink.spec().targetWithPath()));
      shown = renamed(shown, sinks.quarantineOf(sink), nameOf(sink.spec().quarantine()));
    }
    for (int position = 0; position < fixture.inputs().size(); position++) {
      Pattern files =
          Pattern.compile(
              placeAt(FixtureRun.inputIn(folder, position).toString()) + "(/(all|run-\\d+))?");
      shown =
          files
              .matcher(shown)
              .replaceAll(Matcher.quoteReplacement(fixture.inputs().get(position).name()));
    }
    return renamed(shown, folder.toString(), "<scratch>")
        .replace(Capture.class.getName(), fixture.node());
  }

  private String nameOf(Optional<TargetSpec> real) {
    return Failures.hide(
        real.map(target -> pipeline.names().shown(target.path())).orElse(fixture.node()),
        pipeline.secrets());
  }

  private static String renamed(String text, String place, String name) {
    return text.replaceAll(placeAt(place), Matcher.quoteReplacement(name));
  }

  /** As a path or a URI, and not as the start of a longer name. */
  private static String placeAt(String path) {
    return "(file:(//)?)?" + Pattern.quote(path) + "(?!\\w)";
  }
}
