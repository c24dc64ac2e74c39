package io.sluice.frontend.plumber;

import com.hubspot.jinjava.Jinjava;
import com.hubspot.jinjava.JinjavaConfig;
import com.hubspot.jinjava.LegacyOverrides;
import com.hubspot.jinjava.el.JinjavaNodePreProcessor;
import com.hubspot.jinjava.el.JinjavaProcessors;
import com.hubspot.jinjava.interpret.Context;
import com.hubspot.jinjava.interpret.RenderResult;
import com.hubspot.jinjava.interpret.TemplateError;
import com.hubspot.jinjava.loader.ResourceNotFoundException;
import com.hubspot.jinjava.tree.Node;
import com.hubspot.jinjava.tree.TagNode;
import io.sluice.definition.yaml.LoadBudget;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Limit;
import io.sluice.expr.python.Arguments;
import io.sluice.expr.python.Python;
import io.sluice.expr.sql.SqlMask;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Renders Jinja in a sandbox: it sees plain values and no file, and its output is bounded. The
 * library loads only when this class is first used.
 */
final class Jinja {

  private static final int MOST_ITEMS = 10_000;

  private static final Pattern TAG = Pattern.compile("(?s)\\{[{%].*?(?:[}%]}|\\z)");

  private int steps;

  private final Jinjava engine =
      new Jinjava(
          JinjavaConfig.newBuilder()
              .withLegacyOverrides(LegacyOverrides.ALL)
              .withDisabled(
                  Map.of(Context.Library.TAG, Set.of("include", "import", "from", "extends")))
              .withNestedInterpretationEnabled(false)
              .withMaxOutputSize(Limit.TEXT.most())
              .withMaxStringLength(Limit.TEXT.most())
              .withProcessors(
                  JinjavaProcessors.newBuilder()
                      .withNodePreProcessor(
                          new JinjavaNodePreProcessor().andThen((node, interpreter) -> count(node)))
                      .build())
              .withMaxListSize(MOST_ITEMS)
              .withMaxMapSize(MOST_ITEMS)
              .withRangeLimit(MOST_ITEMS)
              .build());

  Jinja() {
    engine.setResourceLocator(
        (name, charset, interpreter) -> {
          throw new ResourceNotFoundException("a template reads no files");
        });
  }

  /** Empty if a problem was reported. */
  Optional<String> render(Yaml.Text template, Map<String, Yaml> parameters, Problems problems) {
    Map<String, @Nullable Object> values = new HashMap<>();
    Function<Yaml.Text, Object> scalar = text -> Arguments.scalar(new Python.Written(text));
    parameters.forEach((name, value) -> values.put(name, value.plain(scalar)));
    for (Matcher tag = TAG.matcher(template.text()); tag.find(); ) {
      LoadBudget.require(Limit.EXPRESSION, SqlMask.depthOf(tag.group()), template.location());
    }
    steps = 0;
    RenderResult result;
    try {
      result = engine.renderForResult(template.text(), values);
    } catch (StackOverflowError deep) { // Its parser has no limit of its own.
      throw new LoadBudget.Spent(Limit.EXPRESSION, template.location());
    }
    if (steps > Limit.TEMPLATE_STEPS.most()) {
      problems.budget().spend(Limit.TEMPLATE_STEPS.most(), template.location());
      problems.invalid(
          template.location(),
          "the Jinja cannot be rendered: " + Limit.TEMPLATE_STEPS.problem(),
          Limit.TEMPLATE_STEPS.remedy());
      return Optional.empty();
    }
    problems.budget().spend(steps, template.location());
    problems.budget().spendLittle(result.getOutput().length(), template.location());
    // An attribute that a value lacks is undefined, which 'default' and 'if' may ask about.
    List<TemplateError> errors =
        result.getErrors().stream()
            .filter(
                error ->
                    error.getSeverity() == TemplateError.ErrorType.FATAL
                        || error.getItem() != TemplateError.ErrorItem.PROPERTY)
            .toList();
    if (!errors.isEmpty()) {
      TemplateError first = errors.get(0);
      int linesBelow = template.is(Yaml.Trait.KEEPS_LINES) ? Math.max(0, first.getLineno() - 1) : 0;
      problems.invalid(
          template.location().linesBelow(linesBelow),
          "the Jinja cannot be rendered: "
              + String.valueOf(first.getMessage()).lines().findFirst().orElse(""),
          "Correct it. It can use its parameters, and no file or Java class.");
    }
    // Jinjava renders these as nothing.
    List<String> unknown =
        result.getContext().getResolvedValues().stream()
            .filter(this::isUnknownFilterOrTest)
            .sorted()
            .toList();
    unknown.forEach(
        name ->
            problems.invalid(
                template.location(),
                "the Jinja cannot be rendered: there is no filter or test '%s'"
                    .formatted(name.substring(name.indexOf(':') + 1)),
                "Use one of Jinja's own."));
    return errors.isEmpty() && unknown.isEmpty()
        ? Optional.of(result.getOutput())
        : Optional.empty();
  }

  private void count(Node node) {
    requireSteps();
    // A loop with an empty body renders no node, however long it runs.
    boolean isEmptyLoop =
        node instanceof TagNode tag && tag.getName().equals("for") && tag.getChildren().isEmpty();
    steps += isEmptyLoop ? MOST_ITEMS : 1;
    requireSteps();
  }

  private void requireSteps() {
    if (steps > Limit.TEMPLATE_STEPS.most()) {
      throw new IllegalStateException(Limit.TEMPLATE_STEPS.problem());
    }
  }

  private boolean isUnknownFilterOrTest(String resolved) {
    String name = resolved.substring(resolved.indexOf(':') + 1);
    return resolved.startsWith("filter:")
        ? engine.getGlobalContext().getFilter(name) == null
        : resolved.startsWith("exptest:") && engine.getGlobalContext().getExpTest(name) == null;
  }
}
