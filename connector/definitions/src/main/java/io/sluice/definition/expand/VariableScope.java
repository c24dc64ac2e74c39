package io.sluice.definition.expand;

import io.sluice.definition.yaml.Yaml;
import io.sluice.name.Names;
import java.util.HashMap;
import java.util.Map;

/**
 * What a place in a definition can refer to. The values are as written, not yet expanded.
 *
 * @param owners {@code pipeline} and {@code pipeline_node}, inside one
 */
record VariableScope(Map<String, Yaml> variables, Map<String, Owner> owners) {
  static final VariableScope EMPTY = new VariableScope(Map.of(), Map.of());

  /** An enclosing object, with the scope of its own keys. */
  record Owner(Yaml.Mapping keys, VariableScope scope) {}

  VariableScope with(Map<String, Yaml> inner) {
    Map<String, Yaml> all = Names.ignoringCase(variables);
    all.putAll(inner);
    return new VariableScope(all, owners);
  }

  VariableScope inside(String name, Yaml.Mapping keys) {
    Map<String, Owner> all = new HashMap<>(owners);
    all.put(name, new Owner(keys, this));
    return new VariableScope(variables, all);
  }
}
