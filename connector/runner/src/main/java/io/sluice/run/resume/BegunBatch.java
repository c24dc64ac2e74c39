package io.sluice.run.resume;

import io.sluice.provenance.resume.InputMark;
import io.sluice.spec.TransactionId;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One transaction of a batch node. It is recorded before its first commit.
 *
 * @param sequel how it follows the batch before, if it leaves out rows of that
 * @param series of the rows that it hands over; it is empty if it hands over none
 * @param written the keys of the sinks that are known to have its rows
 */
public record BegunBatch(
    TransactionId transaction,
    InputMark input,
    List<Sequel> sequel,
    String series,
    Set<String> written) {
  /**
   * What a batch leaves out.
   *
   * @param basis the input of the batch before
   * @param isCompared it leaves out rows by their hashes, since the inputs cannot tell
   * @param hashes by each sink's key, the version of the last batch that the sink has
   * @param versions those of all the batches that it continues
   */
  public record Sequel(
      InputMark basis, boolean isCompared, Map<String, Long> hashes, Set<Long> versions) {}

  /** For a batch that follows this one. */
  public Sequel next(InputMark basis, boolean isCompared) {
    return new Sequel(basis, isCompared, hashesAfter(), transactions());
  }

  public boolean comparesRows() {
    return sequel.stream().anyMatch(Sequel::isCompared);
  }

  public Map<String, Long> hashes() {
    return sequel.isEmpty() ? Map.of() : sequel.get(0).hashes();
  }

  /** The same with this batch. */
  public Map<String, Long> hashesAfter() {
    Map<String, Long> all = new TreeMap<>(hashes());
    written.forEach(sink -> all.put(sink, transaction.version()));
    return all;
  }

  /** The versions of this batch and of those that it continues. */
  public Set<Long> transactions() {
    Set<Long> all = new TreeSet<>(Set.of(transaction.version()));
    sequel.forEach(earlier -> all.addAll(earlier.versions()));
    return all;
  }

  /** The name of the folder for the rows that it hands over. */
  public String delivery() {
    return deliveryOf(transaction);
  }

  static String deliveryOf(TransactionId transaction) {
    return "delivery-" + transaction.version();
  }

  BegunBatch withSinks(Function<String, Stream<String>> keys) {
    Set<String> all = new TreeSet<>(written.stream().flatMap(keys).toList());
    Map<String, Long> moved = new TreeMap<>();
    hashes().forEach((sink, version) -> keys.apply(sink).forEach(key -> moved.put(key, version)));
    List<Sequel> follows =
        sequel.stream()
            .map(old -> new Sequel(old.basis(), old.isCompared(), moved, old.versions()))
            .toList();
    return new BegunBatch(transaction, input, follows, series, all);
  }

  BegunBatch writtenTo(Collection<String> sinks) {
    Set<String> all = new TreeSet<>(written);
    all.addAll(sinks);
    return new BegunBatch(transaction, input, sequel, series, all);
  }
}
