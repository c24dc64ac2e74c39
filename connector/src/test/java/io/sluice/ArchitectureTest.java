package io.sluice;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import io.sluice.run.NodeOutcome;
import io.sluice.run.NodePlan;
import io.sluice.run.RunListener;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.RunSettings;
import io.sluice.shim.Reflective;
import io.sluice.stored.Json;
import io.sluice.write.PlannedWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Maven keeps the direction between the modules. This keeps it inside them. */
class ArchitectureTest {
  private static final JavaClasses CLASSES = ProductClasses.ALL;
  private static final Pattern CODE = Pattern.compile("\\{@code[\\s*]+([a-z.]+)}");
  private static final String[] RUNNER = {"io.sluice.run..", "io.sluice.cli..", "io.sluice.report"};

  /** The public API has these in {@code run}, beside the classes that start a run. */
  private static final DescribedPredicate<JavaClass> RUN_VALUES =
      belongToAnyOf(
          NodeOutcome.class,
          NodePlan.class,
          RunListener.class,
          RunOptions.class,
          RunResult.class,
          RunSettings.class);

  private static final Map<String, Home> PACKAGES = new TreeMap<>();

  private record Home(String module, Path folder) {}

  @BeforeAll
  static void findPackages() throws IOException {
    for (String module :
        List.of("base", "engine", "ingest", "definitions", "spark", "runner", "cli")) {
      Path root = Path.of(module, "src/main/java");
      try (Stream<Path> files = Files.walk(root)) {
        for (Path folder :
            files.filter(Files::isRegularFile).map(Path::getParent).distinct().toList()) {
          String name = root.relativize(folder).toString().replace('/', '.');
          assertThat(PACKAGES.put(name, new Home(module, folder)))
              .as("%s is in one module", name)
              .isNull();
        }
      }
    }
    assertThat(CLASSES.stream().map(JavaClass::getPackageName).collect(Collectors.toSet()))
        .isEqualTo(PACKAGES.keySet());
  }

  @Test
  void aPackageUsesOnlyWhatItsPackageInfoNames() throws IOException {
    for (Map.Entry<String, Home> each : PACKAGES.entrySet()) {
      String info = Files.readString(each.getValue().folder().resolve("package-info.java"));
      Set<String> allowed =
          CODE.matcher(info.substring(info.indexOf("<p>")))
              .results()
              .map(name -> name.group(1).replaceFirst("^(?!io\\.sluice)", "io.sluice."))
              .collect(Collectors.toSet());
      assertThat(usedInModuleBy(each.getKey()))
          .as("what %s uses", each.getKey())
          .isSubsetOf(allowed);
    }
  }

  @Test
  void packagesFormNoCycle() {
    slices()
        .matching("io.(**)")
        .should()
        .beFreeOfCycles()
        .ignoreDependency(describe("any", any -> true), RUN_VALUES)
        .check(CLASSES);
  }

  @Test
  void aPackageHasAboutThirtyFilesAtMost() {
    assertThat(PACKAGES.values())
        .allSatisfy(
            home ->
                assertThat(home.folder().toFile().list((folder, name) -> name.endsWith(".java")))
                    .hasSizeLessThanOrEqualTo(33));
  }

  @Test
  void onlyTheDeltaFormatUsesDelta() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.sluice.format.delta..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.delta..", "org.apache.spark.sql.delta..")
        .check(CLASSES);
  }

  @Test
  void onlyShimsCallWhatDiffersByVersion() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..shim")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Reflective.class)
        .check(CLASSES);
  }

  @Test
  void definitionsAreLoadedWithoutASession() {
    noClasses()
        .that()
        .resideInAnyPackage("io.sluice.definition..", "io.sluice.frontend..", "io.sluice.pipeline")
        .should()
        .callMethodWhere(
            describe(
                "is a session's", call -> call.getTargetOwner().isEquivalentTo(SparkSession.class)))
        .check(CLASSES);
  }

  @Test
  void theRunnerLeavesSparksPlannerToTheConnector() {
    noClasses()
        .that()
        .resideInAnyPackage(RUNNER)
        .and()
        .doNotHaveSimpleName("OutsideReads")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "org.apache.spark.sql.execution..",
            "org.apache.spark.sql.classic..",
            "org.apache.spark.sql.internal..",
            "org.apache.spark.sql.catalyst.plans..",
            "org.apache.spark.sql.catalyst.analysis..")
        .check(CLASSES);
  }

  @Test
  void nodesWriteOnlyThroughTheDataSource() {
    noClasses()
        .that()
        .resideInAnyPackage(RUNNER)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "io.sluice.source",
            "io.sluice.statement",
            "io.sluice.datafile",
            "io.sluice.format.files",
            "io.sluice.format.delta.table",
            "io.sluice.format.delta.log")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(PlannedWrite.class)
        .check(CLASSES);
  }

  @Test
  void onlyJsonMakesAMapper() {
    noClasses()
        .that()
        .doNotBelongToAnyOf(Json.class)
        .should()
        .dependOnClassesThat()
        .areAssignableTo(ObjectMapper.class)
        .check(CLASSES);
  }

  private static Set<String> usedInModuleBy(String name) {
    return CLASSES.stream()
        .filter(type -> type.getPackageName().equals(name))
        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
        .map(dependency -> dependency.getTargetClass().getBaseComponentType().getPackageName())
        .filter(used -> !used.equals(name) && PACKAGES.containsKey(used))
        .filter(used -> PACKAGES.get(used).module().equals(PACKAGES.get(name).module()))
        .collect(Collectors.toSet());
  }
}
