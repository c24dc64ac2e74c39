package io.sluice.frontend.plumber;

import io.sluice.api.CustomSource;
import io.sluice.api.Transform;
import io.sluice.definition.expand.Extensions;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.Notice;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds the Java class that the user has put in place of a project's Python. */
final class PlumberPython {
  private static final String FILE = "sluice.yaml";
  private static final Fields.Keys KEYS = PlumberValues.keys(FILE, "python");

  private final Map<String, Yaml.Text> classes = new HashMap<>();
  private final Extensions extensions;

  PlumberPython(PlumberFiles files, Extensions extensions, Problems problems) {
    this.extensions = extensions;
    for (Yaml document : files.has(FILE) ? files.documents(FILE) : List.<Yaml>of()) {
      for (Yaml.Entry entry :
          Fields.of(document, KEYS, problems)
              .map(keys -> keys.entries("python"))
              .orElse(List.of())) {
        problems
            .text(entry.value(), "the class for '%s'".formatted(entry.key()))
            .ifPresent(name -> classes.put(entry.key(), name));
      }
    }
  }

  /**
   * As Python would import it: {@code clean} in {@code code/orders.py} is {@code
   * code.orders.clean}.
   */
  static Yaml.Text nameOf(Yaml.Text file, String member) {
    return new Yaml.Text(
        file.text().replaceAll("^(?:\\./)++|\\.py$", "").replaceAll("[/\\\\]", ".") + "." + member,
        file.location());
  }

  /** Likewise, from the keys that hold the two. */
  static Optional<Yaml.Text> nameOf(Fields owner, String fileKey, String memberKey) {
    Optional<Yaml.Text> member = owner.requiredText(memberKey, "Name it.");
    return owner
        .requiredText(fileKey, "Name the Python file.")
        .flatMap(file -> member.map(own -> nameOf(file, own.text())));
  }

  /** Without a class, the action is refused wherever it is needed. */
  Optional<Yaml.Text> find(PlumberAction action, Optional<Yaml.Text> python, Class<?> type) {
    Optional<Yaml.Text> found =
        python.flatMap(
            name ->
                Optional.ofNullable(classes.get(name.text()))
                    .or(
                        () ->
                            python.filter(
                                same ->
                                    type.equals(Transform.class) && isRegistered(same.text()))));
    if (found.isEmpty()) {
      action.refuse(
          new Notice(
              python.map(Yaml.Text::location).orElse(action.location()),
              "action '%s' is Python, which is never run; implement %s, and name the class in %s as python: {%s: CLASS}"
                  .formatted(
                      action.name(),
                      type.getName(),
                      FILE,
                      python.map(Yaml.Text::text).orElse("NAME"))));
    }
    return found;
  }

  /** Lets the node read from the class, if there is one. */
  void read(
      PlumberNode node, Optional<Yaml.Text> python, List<Yaml.Entry> arguments, boolean asStream) {
    MappingBuilder source = new MappingBuilder(node.action().location());
    Optional<Yaml.Text> reader = find(node.action(), python, CustomSource.class);
    reader.ifPresent(
        name ->
            source.put(
                "custom_reader",
                new MappingBuilder(name.location())
                    .put("func_name", name)
                    .put("func_kwargs", new Yaml.Mapping(arguments, name.location()))
                    .build()));
    if (reader.isPresent() || node.action().type().equals("load")) {
      node.read(source, asStream);
    }
  }

  private boolean isRegistered(String name) {
    try {
      return extensions.transform(name).isPresent();
    } catch (PipelineException unusable) {
      return true; // The step's parser says what is wrong with it.
    }
  }
}
