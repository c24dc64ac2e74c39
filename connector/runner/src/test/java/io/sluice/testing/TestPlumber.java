package io.sluice.testing;

import io.sluice.definition.LoadRequest;
import io.sluice.error.DefinitionException;
import io.sluice.error.Location;
import io.sluice.frontend.PipelineLoader;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunOptions;
import io.sluice.run.exec.Selection;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A Lakehouse Plumber project, in which a test writes its flowgroups. */
public record TestPlumber(TestPipeline files) {
  public static TestPlumber in(Path folder) {
    TestPlumber project = new TestPlumber(new TestPipeline(folder));
    project.write("lhp.yaml", "name: shop\n");
    return project;
  }

  public void write(String file, String text) {
    files.write(file, text);
  }

  /** The file pipelines/a.yaml, of pipeline p. The first action is on line 4. */
  public void actions(String actions) {
    write("pipelines/a.yaml", "pipeline: p\nflowgroup: a\nactions:\n" + actions);
  }

  public PipelineSpec load() {
    return load(Map.of(), Map.of(), LoadRequest.Selection.NONE);
  }

  public PipelineSpec load(
      Map<String, String> variables,
      Map<String, String> environment,
      LoadRequest.Selection selection) {
    return PipelineLoader.load(
        files.request(variables, environment, selection, LoadRequest.SecretSources.NONE), Map.of());
  }

  /** What refuses a run with these options, each as file:line and description. */
  public List<String> errors(RunOptions options) {
    try {
      Selection.runnable(load(), options);
      return List.of();
    } catch (DefinitionException invalid) {
      return invalid.problems().stream()
          .map(
              problem ->
                  new Location(problem.file(), problem.line())
                          .toString()
                          .replace(files.folder().getFileName() + "/", "")
                      + " "
                      + problem.description())
          .toList();
    }
  }

  public List<String> errors() {
    return errors(RunOptions.defaults());
  }
}
