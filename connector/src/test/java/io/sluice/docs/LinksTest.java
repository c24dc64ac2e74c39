package io.sluice.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class LinksTest {
  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#\\s]*)(?:#([^)]*))?\\)");

  @Test
  void everyLinkLeadsToAFileAndAHeading() {
    List<String> broken = new ArrayList<>();
    for (Page page : Page.all()) {
      for (MatchResult link : linksOf(page)) {
        Path target = targetOf(page, link);
        if (!Files.exists(target)
            || (link.group(2) != null && !anchorsOf(Page.read(target)).contains(link.group(2)))) {
          broken.add(page + ": " + link.group());
        }
      }
    }
    assertThat(broken).isEmpty();
  }

  @Test
  void everyPageCanBeReachedFromTheReadme() {
    List<Page> pages = Page.all();
    Set<Path> reached = new HashSet<>(Set.of(pages.get(0).file()));
    for (int known = 0; known < reached.size(); ) {
      known = reached.size();
      for (Page page : pages) {
        if (reached.contains(page.file())) {
          linksOf(page).forEach(link -> reached.add(targetOf(page, link)));
        }
      }
    }
    assertThat(pages).filteredOn(page -> !reached.contains(page.file())).isEmpty();
  }

  private static List<MatchResult> linksOf(Page page) {
    return page.prose().stream()
        .flatMap(line -> LINK.matcher(line.replaceAll("`[^`]*`", "")).results())
        .toList();
  }

  private static Path targetOf(Page page, MatchResult link) {
    return link.group(1).isEmpty()
        ? page.file()
        : page.file().resolveSibling(link.group(1)).normalize();
  }

  /** As GitHub makes them. */
  private static List<String> anchorsOf(Page page) {
    return page.prose().stream()
        .filter(line -> line.matches("#+ .*"))
        .map(line -> line.replaceFirst("#+ ", "").toLowerCase(Locale.ROOT))
        .map(title -> title.replaceAll("[^\\p{L}\\p{N}_ -]", "").replace(' ', '-'))
        .toList();
  }
}
