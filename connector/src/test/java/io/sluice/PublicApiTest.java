package io.sluice;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.sluice.run.exec.Selection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Holds the classes against docs/public-api.md, which is the one list of the public ones. */
class PublicApiTest {
  private static final Pattern CODE = Pattern.compile("`([\\w.]+)`");

  /** What every user has, and what Spark keeps stable. */
  private static final Pattern PLATFORM =
      Pattern.compile(
          "[a-z]+|java\\..*|org\\.apache\\.spark\\.sql(\\.types|\\.streaming)?\\.[A-Z].*");

  private static final List<Class<?>> LISTED = new ArrayList<>();
  private static String page = "";

  @BeforeAll
  static void readPage() throws IOException, ClassNotFoundException {
    page = Files.readString(Path.of("../docs/public-api.md"));
    for (String row : page.lines().filter(line -> line.startsWith("| `io.sluice")).toList()) {
      List<String> words = codeIn(row);
      for (String name : words.subList(1, words.size())) {
        LISTED.add(Class.forName(words.get(0) + "." + name));
      }
    }
  }

  @Test
  void signaturesShowOnlyPublicTypes() {
    assertThat(LISTED).contains(Sluice.class);
    assertThat(leaksOf(LISTED)).isEmpty();
  }

  @Test
  void anInternalTypeInASignatureIsFound() {
    assertThat(leaksOf(List.of(Selection.class)))
        .contains("io.sluice.run.exec.Selection shows io.sluice.pipeline.PipelineSpec");
  }

  @Test
  void thePackageApiIsPublicAsAWhole() {
    assertThat(new ClassFileImporter().importPackages("io.sluice.api"))
        .filteredOn(type -> type.isTopLevelClass() && isVisible(type))
        .extracting(JavaClass::getName)
        .isNotEmpty()
        .isSubsetOf(LISTED.stream().map(Class::getName).toList());
  }

  @Test
  void theClassesThatSettingsNameExist() throws ClassNotFoundException {
    List<String> names =
        codeIn(page).stream().filter(word -> word.matches("io\\.sluice.*\\.[A-Z]\\w+")).toList();

    assertThat(names).hasSize(3);
    for (String name : names) {
      assertThat(Class.forName(name, false, getClass().getClassLoader())).isPublic();
    }
  }

  private static List<String> leaksOf(List<Class<?>> topLevel) {
    List<JavaClass> visible =
        new ClassFileImporter()
            .importClasses(topLevel.stream().flatMap(PublicApiTest::withNested).toList()).stream()
                .filter(PublicApiTest::isVisible)
                .toList();
    return visible.stream()
        .flatMap(
            type ->
                shownBy(type)
                    .map(JavaClass::getBaseComponentType)
                    .filter(shown -> !visible.contains(shown))
                    .filter(shown -> !PLATFORM.matcher(shown.getName()).matches())
                    .map(shown -> type.getName() + " shows " + shown.getName()))
        .distinct()
        .toList();
  }

  /** With type arguments, bounds and declared exceptions. */
  private static Stream<JavaClass> shownBy(JavaClass type) {
    List<JavaType> declared = new ArrayList<>(type.getInterfaces());
    type.getSuperclass().ifPresent(declared::add);
    declared.addAll(type.getTypeParameters());
    List<JavaClass> shown = new ArrayList<>();
    declared.forEach(each -> shown.addAll(each.getAllInvolvedRawTypes()));
    for (JavaMember member : type.getMembers()) {
      if (isVisible(member)) {
        shown.addAll(member.getAllInvolvedRawTypes());
        if (member instanceof JavaCodeUnit code) {
          shown.addAll(code.getExceptionTypes());
        }
      }
    }
    return shown.stream();
  }

  private static Stream<Class<?>> withNested(Class<?> type) {
    return Stream.concat(
        Stream.of(type), Stream.of(type.getDeclaredClasses()).flatMap(PublicApiTest::withNested));
  }

  private static boolean isVisible(HasModifiers element) {
    return element.getModifiers().contains(JavaModifier.PUBLIC)
        || element.getModifiers().contains(JavaModifier.PROTECTED);
  }

  private static List<String> codeIn(String text) {
    return CODE.matcher(text).results().map(word -> word.group(1)).toList();
  }
}
