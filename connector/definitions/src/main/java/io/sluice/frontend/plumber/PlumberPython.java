package io.sluice.frontend.plumber;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.definition.LoadRequest;
import io.sluice.definition.python.PythonCode;
import io.sluice.definition.secret.SecretStore;
import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.IdleClauses;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.PipelineException;
import io.sluice.frontend.dlt.PythonReads;
import io.sluice.pipeline.PipelineSpec;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A project's Python, and the Java classes that the user has put in its place. */
final class PlumberPython {
  private static final String FILE = "sluice.yaml";
  private static final Fields.Keys KEYS = Fields.Keys.of(FILE, "python");

  private final Map<String, Yaml.Text> classes = new HashMap<>();
  private final LoadRequest request;
  private final PythonCode code;
  private final SecretStore secrets;
  private final DefinitionPaths paths;

  /** A function or a class in a file. */
  record Member(Yaml.Text file, String name) {
    /** From the keys that hold the two. */
    static Optional<Member> of(Fields owner, String fileKey, String nameKey) {
      Optional<Yaml.Text> name = owner.requiredText(nameKey, "Name it.");
      return owner
          .requiredText(fileKey, "Name the Python file.")
          .flatMap(file -> name.map(own -> new Member(file, own.text())));
    }

    /**
     * As Python would import it: {@code clean} in {@code code/orders.py} is {@code
     * code.orders.clean}.
     */
    Yaml.Text key() {
      return new Yaml.Text(
          file.text().replaceAll("^(?:\\./)++|\\.py$", "").replaceAll("[/\\\\]", ".") + "." + name,
          file.location());
    }
  }

  PlumberPython(
      PlumberFiles files,
      LoadRequest request,
      PythonCode code,
      SecretStore secrets,
      DefinitionPaths paths) {
    this.request = request;
    this.code = code;
    this.secrets = secrets;
    this.paths = paths;
    Problems problems = paths.problems();
    for (Yaml.Mapping document :
        files.has(FILE) ? files.documents(FILE) : List.<Yaml.Mapping>of()) {
      for (Yaml.Entry entry : Fields.of(document, KEYS, problems).orElseThrow().entries("python")) {
        problems
            .text(entry.value(), "the class for '%s'".formatted(entry.key()))
            .ifPresent(name -> classes.put(entry.key(), name));
      }
    }
  }

  /** The action is refused wherever it is needed. The reason is in whole sentences. */
  static void refuse(PlumberAction action, Yaml.Text key, Class<?> standIn, String reason) {
    action.refuse(
        key.location(),
        "action '%s' is Python that cannot be loaded. %s\nA %s can stand in for it: name the class in %s as python: {%s: CLASS}"
            .formatted(action.name(), reason.strip(), standIn.getName(), FILE, key.text()));
  }

  void place(String pipeline) {
    Path root =
        request
            .root()
            .map(request.workingDirectory()::resolve)
            .orElse(paths.folder().resolve(".sluice"));
    code.place(pipeline, new PipelineSpec.Root(root.normalize()), paths);
  }

  PythonCode code() {
    return code;
  }

  Optional<Yaml.Text> classFor(Yaml.Text key) {
    return Optional.ofNullable(classes.get(key.text()));
  }

  Optional<Yaml.Text> transformFor(Member function) {
    Yaml.Text key = function.key();
    return classFor(key).or(() -> isRegistered(key.text()) ? Optional.of(key) : Optional.empty());
  }

  /** Lets the node read from the class, if there is one. */
  boolean readsClass(
      PlumberNode node, Member python, List<Yaml.Entry> arguments, boolean asStream) {
    Optional<Yaml.Text> reader = classFor(python.key());
    if (reader.isPresent()) {
      MappingBuilder call = new MappingBuilder(reader.get().location()).put("func_name", reader);
      MappingBuilder source = new MappingBuilder(node.action().location());
      node.read(
          source.put("custom_reader", call.putMap("func_kwargs", arguments).build()), asStream);
    }
    return reader.isPresent();
  }

  /** Empty if the action is refused. The code of a pipeline that was not chosen does not run. */
  Optional<PythonCode.Bound> bind(
      PlumberAction action, Yaml.Text key, Class<?> standIn, JsonNode what) {
    if (!request.selection().pipeline().orElse(action.pipeline()).equals(action.pipeline())) {
      action.refuse(
          key.location(),
          "action '%s' is Python of another pipeline than --pipeline names"
              .formatted(action.name()));
    }
    if (action.refusal().isPresent()) {
      return Optional.empty();
    }
    try {
      return Optional.of(code.bind("plumber", what, key.location()));
    } catch (PipelineException failure) {
      refuse(action, key, standIn, failure.problem() + " " + failure.remedy());
      return Optional.empty();
    }
  }

  /** As in a DLT pipeline. For a table it has only the options. */
  MappingBuilder sourceOf(JsonNode read, IdleClauses idle) {
    return PythonReads.sourceOf(read, secrets, paths, idle);
  }

  private boolean isRegistered(String name) {
    try {
      return request.extensions().transform(name).isPresent();
    } catch (PipelineException unusable) {
      return true; // The step's parser says what is wrong with it.
    }
  }
}
