package io.sluice;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;

/** The main classes of every module, whether Maven gives the modules as folders or as jars. */
final class ProductClasses {
  static final JavaClasses ALL =
      new ClassFileImporter()
          .withImportOption(
              file -> !file.contains("/test-classes/") && !file.contains("-tests.jar"))
          .importPackages("io.sluice");

  private ProductClasses() {}
}
