package io.sluice;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.sluice.sink.SinkWrite;
import io.sluice.spec.Json;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("io.sluice");

  /** Top row first; "" is {@code io.sluice} itself. */
  private static final List<List<String>> ROWS =
      List.of(
          List.of("cli"),
          List.of("report"),
          List.of("run"),
          List.of(""),
          List.of("table"),
          List.of("write"),
          List.of("sink"),
          List.of("quality", "merge"),
          List.of("target"),
          List.of("load"),
          List.of("bridge"),
          List.of("spec", "api"),
          List.of("error"));

  @Test
  void everyPackageHasARow() {
    assertThat(CLASSES.stream().map(JavaClass::getPackageName).distinct())
        .isSubsetOf(ROWS.stream().flatMap(List::stream).map(ArchitectureTest::packageOf).toList());
  }

  @Test
  void packagesImportOnlyFromRowsBelow() {
    for (int row = 0; row < ROWS.size(); row++) {
      for (String own : ROWS.get(row)) {
        String[] notBelow =
            ROWS.subList(0, row + 1).stream()
                .flatMap(List::stream)
                .filter(name -> !name.equals(own))
                .map(ArchitectureTest::packageOf)
                .toArray(String[]::new);
        noClasses()
            .that()
            .resideInAPackage(packageOf(own))
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage(notBelow)
            .allowEmptyShould(true)
            .check(CLASSES);
      }
    }
  }

  @Test
  void onlyTheBridgeUsesInternals() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.sluice.bridge")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "io.delta..",
            "org.apache.spark.sql.delta..",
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
        .resideInAnyPackage("io.sluice.run", "io.sluice.cli")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.sluice.table", "io.sluice.write", "io.sluice.target")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(SinkWrite.class)
        .allowEmptyShould(true)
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

  private static String packageOf(String name) {
    return name.isEmpty() ? "io.sluice" : "io.sluice." + name;
  }
}
