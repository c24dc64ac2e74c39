package io.sluice.definition;

import io.sluice.definition.python.PythonCode;
import io.sluice.definition.yaml.Yaml;
import io.sluice.pipeline.EventHook;
import io.sluice.pipeline.LooseFiles;
import io.sluice.pipeline.Secrets;
import io.sluice.pipeline.Vocabulary;
import java.nio.file.Path;
import java.util.Optional;

/**
 * One pipeline's YAML as plain values: its includes, variables and secrets are in place.
 *
 * @param folder where its relative paths start
 * @param catalog with the schema, what qualifies a bare table name
 */
public record Definition(
    Yaml pipeline,
    Path folder,
    Optional<Yaml.Text> catalog,
    Optional<Yaml.Text> schema,
    Secrets secrets,
    Optional<LooseFiles> looseFiles,
    Vocabulary vocabulary,
    Optional<EventHook> hook,
    Optional<PythonCode> python) {
  public Definition withHook(Optional<EventHook> other) {
    return new Definition(
        pipeline, folder, catalog, schema, secrets, looseFiles, vocabulary, other, python);
  }

  /** With what runs the Python functions that its YAML names. */
  public Definition withPython(PythonCode code) {
    return new Definition(
        pipeline,
        folder,
        catalog,
        schema,
        secrets,
        looseFiles,
        vocabulary,
        hook,
        Optional.of(code));
  }

  /** Without code. */
  public Definition(
      Yaml pipeline,
      Path folder,
      Optional<Yaml.Text> catalog,
      Optional<Yaml.Text> schema,
      Secrets secrets,
      Optional<LooseFiles> looseFiles,
      Vocabulary vocabulary) {
    this(
        pipeline,
        folder,
        catalog,
        schema,
        secrets,
        looseFiles,
        vocabulary,
        Optional.empty(),
        Optional.empty());
  }

  /** Of a native pipeline. */
  public Definition(
      Yaml pipeline,
      Path folder,
      Optional<Yaml.Text> catalog,
      Optional<Yaml.Text> schema,
      Secrets secrets) {
    this(pipeline, folder, catalog, schema, secrets, Optional.empty(), Vocabulary.NATIVE);
  }
}
