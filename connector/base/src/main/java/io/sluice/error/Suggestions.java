package io.sluice.error;

import java.util.Collection;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Finds what a misspelt word was probably meant to be. */
public final class Suggestions {
  /** The time of a comparison grows with the square of this. */
  private static final int LONGEST_COMPARED = 200;

  private Suggestions() {}

  /** The candidate with the fewest edits from the word, ignoring case. The first wins a tie. */
  public static Optional<String> nearest(String word, Collection<String> candidates) {
    String lower = compared(word);
    String best = null;
    int fewest = Integer.MAX_VALUE;
    for (String candidate : candidates) {
      String other = compared(candidate);
      // With a threshold, most candidates of a long list are dismissed after a few letters.
      int edits =
          new LevenshteinDistance(Math.min(fewest, LONGEST_COMPARED + 1) - 1).apply(lower, other);
      if (edits >= 0) {
        best = candidate;
        fewest = edits;
      }
      if (fewest == 0) {
        break;
      }
    }
    return Optional.ofNullable(best);
  }

  private static String compared(String word) {
    return StringUtils.left(
        StringUtils.left(word, LONGEST_COMPARED).toLowerCase(Locale.ROOT), LONGEST_COMPARED);
  }

  /** For keys that pass on unchecked: the candidate that the word misses by a mere slip. */
  public static Optional<String> slipFor(String word, Collection<String> candidates) {
    String lower = word.toLowerCase(Locale.ROOT);
    LevenshteinDistance distance = new LevenshteinDistance(lower.length() < 7 ? 1 : 2);
    return nearest(word, candidates)
        .filter(each -> distance.apply(lower, each.toLowerCase(Locale.ROOT)) > 0);
  }
}
