package io.sluice.run.resume;

import io.sluice.provenance.resume.InputMark;
import io.sluice.spec.TransactionId;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One transaction of a batch node. It is recorded before its first commit.
 *
 * @param basis the earlier input whose rows it leaves out, if there is one
 * @param series of the rows that it hands over; it is empty if it hands over none
 * @param written the keys of the sinks that are known to have its rows
 */
public record BegunBatch(
    TransactionId transaction,
    InputMark input,
    List<InputMark> basis,
    String series,
    Set<String> written) {
  /** The name of the folder for the rows that it hands over. */
  public String delivery() {
    return deliveryOf(transaction);
  }

  static String deliveryOf(TransactionId transaction) {
    return "delivery-" + transaction.version();
  }

  BegunBatch withSinks(Function<String, Stream<String>> keys) {
    Set<String> all = new TreeSet<>(written.stream().flatMap(keys).toList());
    return new BegunBatch(transaction, input, basis, series, all);
  }

  BegunBatch writtenTo(Collection<String> sinks) {
    Set<String> all = new TreeSet<>(written);
    all.addAll(sinks);
    return new BegunBatch(transaction, input, basis, series, all);
  }
}
