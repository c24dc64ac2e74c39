package io.sluice.definition.expand;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.testing.TestPipeline;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FormulaTest {
  private TestPipeline project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new TestPipeline(directory.resolve("project"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          8 if vars.big else 1 | 1
          8 if vars.typed else vars.N | 3
          4 if var.env == 'prd' else vars.unset | 4
          vars.sizes[vars.env] + 1 | 5
          vars.env + '_}}' + "${vars.n}" | prd_}}3
          vars.id + '1' | 0071
          int(vars.id) + 1 | 8
          1 + 2 * 3 ** 2 - -7 // 2 | 23
          -2 ** 2 % 3 | 2
          vars.n / 2 | 1.5
          1 < vars.n <= 3 and not vars.n in [1, 2] | true
          'dev' in vars.sizes and vars.nothing is None | true
          vars.nothing or vars.get('unset', 'else') | else
          vars.sizes.get('qa', 0) | 0
          '-'.join(' A,b '.strip().lower().split(',')[:2]).replace('a', 'c') | c-b
          vars.env[-1].upper() + str(len(vars.env)) | D3
          max(1, vars.n, 2) | 3
          pipeline.name + '.' + pipeline_node.name | p.n-prd
          pipeline_node.primary_keys + ['c'] | [a, prd, c]
          {'a': '$' + '{vars.env}'} | {a: ${vars.env}}
          """)
  void formulaGives(String formula, String value) {
    assertThat(read(formula).tree()).endsWith("comment: " + value + "}]}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          __import__('os').system('x') | no function '__import__'
          vars.env.__class__ | is not a position
          [x for x in vars.sizes] | ',' is expected, not 'for'
          lambda: 1 | a lambda has no translation
          f'{vars.env}' | not supported
          env | a variable is vars.env
          vars.unset + 1 | variable 'unset' has no value
          vars.sizes['qa'] | no 'qa', only [dev, prd]
          vars.env * 2 | 'prd' is not a number
          1 / 0 | no exact value
          9 ** 9 ** 9 | digits
          pipeline_node.nme | pipeline_node has no 'nme'
          pipeline_node.comment | cycle
          vars.password.upper() | a secret can be chosen
          """)
  void formulaIsRefusedOnItsLine(String formula, String message) {
    assertThat(read(formula).error()).contains("pipeline.yaml:13: ", message);
  }

  @Test
  void depthIsBounded() {
    assertThat(read("(".repeat(5000) + "1" + ")".repeat(5000)).error()).contains("nested");
    assertThat(read("1" + " + 1".repeat(5000)).error()).contains("nested");
    assertThat(read("1 if 1 else ".repeat(5000) + "1").error()).contains("nested");
  }

  private ReadDefinition read(String formula) {
    return ReadDefinition.of(
        project,
        """
        name: p
        variables:
          env: prd
          big: no
          n: 3
          id: 007
          nothing:
          password: ${secret:a/b}
          sizes: {dev: "${vars.unset}", prd: 4}
        nodes:
          - name: n-${vars.env}
            primary_keys: [a, "${vars.env}"]
            comment: >-
              ${{ %s }}
        # ${vars.typed}
        """
            .formatted(formula),
        Map.of("typed", "false"),
        Map.of("SLUICE_SECRET_A_B", "hunter2"));
  }
}
