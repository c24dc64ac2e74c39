package io.sluice.error;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Finds what a misspelt word was probably meant to be. */
public final class Suggestions {
  private Suggestions() {}

  /** The candidate with the fewest edits from the word, ignoring case. The first wins a tie. */
  public static Optional<String> nearest(String word, Collection<String> candidates) {
    String lower = word.toLowerCase(Locale.ROOT);
    LevenshteinDistance distance = LevenshteinDistance.getDefaultInstance();
    return candidates.stream()
        .min(Comparator.comparingInt(each -> distance.apply(lower, each.toLowerCase(Locale.ROOT))));
  }

  /** For keys that pass on unchecked: the candidate that the word misses by a mere slip. */
  public static Optional<String> slipFor(String word, Collection<String> candidates) {
    String lower = word.toLowerCase(Locale.ROOT);
    LevenshteinDistance distance = new LevenshteinDistance(lower.length() < 7 ? 1 : 2);
    return nearest(word, candidates)
        .filter(each -> distance.apply(lower, each.toLowerCase(Locale.ROOT)) > 0);
  }
}
