package io.sluice.frontend;

import io.sluice.definition.LoadRequest;
import io.sluice.error.DefinitionException;
import io.sluice.pipeline.PipelineSpec;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Loads a pipeline for its fixtures: under a scratch root, and with a stand-in for each secret that
 * has no value here.
 */
public final class ScratchLoader {
  /** A secret may be the whole of an option whose form is checked. No server is ever asked. */
  private static final List<String> FORMS =
      List.of(
          "stand-in-secret",
          "stand-in.invalid:9092",
          "jdbc:stand-in:secret",
          "stand.In required;",
          "54321");

  private final Map<String, String> standIns = new LinkedHashMap<>();
  private final LoadRequest request;
  private final Map<String, String> mounts;

  private ScratchLoader(LoadRequest given, Map<String, String> mounts, Path root) {
    this.mounts = mounts;
    this.request =
        new LoadRequest(
            given.pipeline(),
            Optional.of(root),
            given.variables(),
            given.environment(),
            given.workingDirectory(),
            given.selection(),
            new LoadRequest.SecretSources(
                given.secretSources().folder(),
                given.secretSources().sparkSettings(),
                name -> Optional.of(standIns.computeIfAbsent(name, missing -> FORMS.get(0)))),
            given.extensions());
  }

  /**
   * As {@link PipelineLoader#load}.
   *
   * @throws DefinitionException with every error that no stand-in mends
   */
  public static PipelineSpec load(LoadRequest request, Map<String, String> mounts, Path root) {
    ScratchLoader loader = new ScratchLoader(request, mounts, root);
    try {
      return PipelineLoader.load(loader.request, mounts);
    } catch (DefinitionException invalid) {
      loader.chooseForms(invalid.problems().size());
      return PipelineLoader.load(loader.request, mounts);
    }
  }

  private void chooseForms(int errors) {
    int fewest = errors;
    for (String name : List.copyOf(standIns.keySet())) {
      String best = FORMS.get(0);
      for (int form = 1; form < FORMS.size() && fewest > 0; form++) {
        standIns.put(name, FORMS.get(form));
        int left = countErrors();
        if (left < fewest) {
          fewest = left;
          best = FORMS.get(form);
        }
      }
      standIns.put(name, best);
    }
  }

  private int countErrors() {
    try {
      PipelineLoader.load(request, mounts);
      return 0;
    } catch (DefinitionException invalid) {
      return invalid.problems().size();
    }
  }
}
