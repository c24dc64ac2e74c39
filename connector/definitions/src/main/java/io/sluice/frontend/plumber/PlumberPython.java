package io.sluice.frontend.plumber;

import io.sluice.api.CustomSource;
import io.sluice.api.Transform;
import io.sluice.definition.Extensions;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.PipelineException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds the Java class that the user has put in place of a project's Python. */
final class PlumberPython {
  private static final String FILE = "sluice.yaml";
  private static final Fields.Keys KEYS = Fields.Keys.of(FILE, "python");

  private final Map<String, Yaml.Text> classes = new HashMap<>();
  private final Extensions extensions;

  PlumberPython(PlumberFiles files, Extensions extensions, Problems problems) {
    this.extensions = extensions;
    for (Yaml.Mapping document :
        files.has(FILE) ? files.documents(FILE) : List.<Yaml.Mapping>of()) {
      for (Yaml.Entry entry : Fields.of(document, KEYS, problems).orElseThrow().entries("python")) {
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
    Optional<Yaml.Text> found = python.map(name -> classes.get(name.text()));
    if (found.isEmpty() && type.equals(Transform.class)) {
      found = python.filter(name -> isRegistered(name.text()));
    }
    if (found.isEmpty()) {
      action.refuse(
          python.map(Yaml.Text::location).orElse(action.location()),
          "action '%s' is Python, which is never run; implement %s, and name the class in %s as python: {%s: CLASS}"
              .formatted(
                  action.name(), type.getName(), FILE, python.map(Yaml.Text::text).orElse("NAME")));
    }
    return found;
  }

  /** Lets the node read from the class, if there is one. */
  void read(
      PlumberNode node, Optional<Yaml.Text> python, List<Yaml.Entry> arguments, boolean asStream) {
    MappingBuilder source = new MappingBuilder(node.action().location());
    Optional<Yaml.Text> reader = find(node.action(), python, CustomSource.class);
    if (reader.isPresent()) {
      MappingBuilder call = new MappingBuilder(reader.get().location()).put("func_name", reader);
      source.put("custom_reader", call.putMap("func_kwargs", arguments).build());
    }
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
