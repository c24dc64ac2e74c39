package io.sluice.run.resume;

import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.provenance.resume.InputMark;
import io.sluice.run.state.RunState;
import io.sluice.spec.TransactionId;
import io.sluice.storage.StateFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/**
 * The batches that nodes have begun, and the rows that they have handed over, since the last run of
 * those nodes that succeeded. A change is on disk before the step that it announces.
 */
public final class UnfinishedWork {
  private final PipelineSpec pipeline;
  private final StateFile<StoredWork> file;
  private final Map<String, List<BegunBatch>> batches = new TreeMap<>();
  private final List<Series> series = new ArrayList<>();
  private final List<Map.Entry<String, String>> notices = new ArrayList<>();

  /** Nodes that are done in this update: a continuous run's next pass is a run of its own. */
  private final Set<String> done = new HashSet<>();

  private final Set<TransactionId> begun = new HashSet<>();
  private final BatchHashes hashes = new BatchHashes(this);
  private String saved;

  /** False in a run that was refused, which must forget nothing. */
  private boolean isInUse;

  /** Writes nothing. */
  public UnfinishedWork(PipelineSpec pipeline) {
    this.pipeline = pipeline;
    this.file = StoredWork.fileOf(pipeline);
    StoredWork stored = file.read().orElse(new StoredWork(Map.of(), Map.of(), List.of()));
    this.saved = stored.toString();
    Map<String, String> names = stored.presentNames(pipeline);
    names.forEach(
        (old, name) -> {
          if (stored.batches().containsKey(old)) {
            batches.put(name, stored.batches().get(old));
          }
        });
    stored.series().forEach(old -> adopt(old, names));
  }

  public BatchHashes hashes() {
    return hashes;
  }

  public Path folderOf(String delivery) {
    return RunState.fileOf(pipeline, ".rows").resolve(delivery);
  }

  /** The node's last batch, after the one before it. */
  public synchronized List<BegunBatch> batchesOf(String node) {
    return batches.getOrDefault(node, List.of());
  }

  public synchronized boolean isOfThisUpdate(BegunBatch batch) {
    return begun.contains(batch.transaction());
  }

  public synchronized boolean isDone(String node) {
    return done.contains(node);
  }

  public synchronized void done(String node) {
    done.add(node);
    batchesOf(node).forEach(batch -> begun.remove(batch.transaction()));
  }

  /** Those that the reader has a share in and that have rows, oldest first. They are copies. */
  public synchronized List<Series> seriesOf(String producer, String reader) {
    return series.stream()
        .filter(each -> each.producer().equals(producer) && each.readers().containsKey(reader))
        .filter(each -> !each.deliveries().isEmpty())
        .map(each -> each.of(producer))
        .toList();
  }

  /** Gives the readers a share in what the node has handed over in an unfinished run. */
  public synchronized void enlist(String producer, Set<String> readers) {
    if (!done.contains(producer)) {
      series.stream()
          .filter(each -> each.producer().equals(producer) && isCurrent(each))
          .forEach(open -> readers.forEach(name -> open.readers().putIfAbsent(name, 0)));
      save();
    }
  }

  /**
   * Records a batch in place of all but the one that it follows.
   *
   * @param sequel what it leaves out, if it only adds to the batch before
   * @param readers those that are to get its rows, beside those that an unfinished run had
   */
  public synchronized BegunBatch begin(
      NodeSpec node,
      Optional<BegunBatch> before,
      TransactionId transaction,
      InputMark input,
      Optional<BegunBatch.Sequel> sequel,
      Set<String> readers) {
    String name = node.name();
    String id = "";
    if (sequel.isPresent()) {
      id = before.map(BegunBatch::series).filter(last -> find(last).isPresent()).orElse("");
    } else if (node.handsRowsOver() && isRead(name)) {
      id = BegunBatch.deliveryOf(transaction);
      Map<String, Integer> shares = new TreeMap<>();
      readers.forEach(reader -> shares.put(reader, 0));
      series.stream()
          .filter(each -> each.producer().equals(name) && isCurrent(each) && !done.contains(name))
          .forEach(open -> open.readers().keySet().forEach(reader -> shares.put(reader, 0)));
      series.removeIf(each -> each.producer().equals(name) && each.deliveries().isEmpty());
      series.add(new Series(id, name, List.of(), shares));
    }
    BegunBatch batch = new BegunBatch(transaction, input, sequel.stream().toList(), id, Set.of());
    begun.add(transaction);
    batches.put(name, Stream.concat(before.stream(), Stream.of(batch)).toList());
    save();
    return batch;
  }

  /** Takes back a later batch of the node's, if there is one. It has committed nothing. */
  public synchronized void withdrawAfter(String node, BegunBatch last) {
    if (!lastOf(node).transaction().equals(last.transaction())) {
      batches.put(node, List.of(last));
      series.removeIf(each -> each.producer().equals(node) && each.deliveries().isEmpty());
      save();
    }
  }

  /** Whether the batch still has to leave its rows for readers. */
  public synchronized boolean awaitsDelivery(BegunBatch batch) {
    return find(batch.series())
        .filter(open -> !open.deliveries().contains(batch.delivery()))
        .isPresent();
  }

  /**
   * The node's last batch has reached these sinks. With the first sink its own rows are delivered,
   * and with the last it has taken those that were handed to it.
   */
  public synchronized BegunBatch wrote(NodeSpec node, Collection<String> sinks) {
    List<BegunBatch> own = new ArrayList<>(batchesOf(node.name()));
    BegunBatch batch = own.remove(own.size() - 1).writtenTo(sinks);
    own.add(batch);
    batches.put(node.name(), List.copyOf(own));
    if (awaitsDelivery(batch)
        && node.primarySink().filter(sink -> batch.written().contains(sink.key())).isPresent()) {
      deliver(batch, own.get(0));
    }
    if (node.sinks().stream().allMatch(sink -> batch.written().contains(sink.key()))) {
      markTaken(node.name(), batch.input().deliveries());
    }
    save();
    return batch;
  }

  /** The reader needs these deliveries no longer, nor those before them in their series. */
  public synchronized void took(String reader, Set<String> deliveries) {
    markTaken(reader, deliveries);
    save();
  }

  /**
   * The reader is owed nothing that the producer has handed over so far.
   *
   * @param readsSink it gets those rows from the producer's sink, whether or not it had a share
   */
  public synchronized void tookAll(String producer, String reader, boolean readsSink) {
    for (Series each : series) {
      if (each.producer().equals(producer)
          && (each.readers().containsKey(reader) || (readsSink && isCurrent(each)))) {
        each.readers().put(reader, each.deliveries().size());
      }
    }
    save();
  }

  /** These nodes are refreshed or reset. */
  public synchronized void forget(Collection<String> nodes) {
    batches.keySet().removeAll(nodes);
    for (Series each : series) {
      each.readers().keySet().removeAll(nodes);
      for (String reader : nodes.contains(each.producer()) ? each.owed() : List.<String>of()) {
        notices.add(
            Map.entry(
                reader,
                "the rows that it missed of '%s' are forgotten with that node's own; 'run --refresh full --select %s' gives it all the rows"
                    .formatted(each.producer(), reader)));
      }
    }
    series.removeIf(each -> nodes.contains(each.producer()));
    save();
  }

  /**
   * A run of these nodes, in the order of the graph, has succeeded: their next one starts anew. A
   * reader stays unfinished as long as the node that it reads does.
   */
  public synchronized void complete(List<String> nodes) {
    for (String node : nodes) {
      series.stream()
          .filter(each -> !isCurrent(each) && !each.owes(node))
          .forEach(each -> each.readers().remove(node));
      if (series.stream().noneMatch(each -> each.readers().containsKey(node))) {
        batches.remove(node);
      }
    }
    save();
  }

  /** The folders of the node's last series, unless a reader is to find them there. */
  public synchronized List<Path> unsharedRowsOf(String node) {
    return series.stream()
        .filter(each -> each.producer().equals(node) && isCurrent(each))
        .filter(each -> each.readers().isEmpty())
        .flatMap(each -> each.deliveries().stream().map(this::folderOf))
        .toList();
  }

  /** Tells each reader of the rows that it has lost, and of those that still wait for it. */
  public synchronized void report(BiConsumer<String, String> listener) {
    if (!isInUse) {
      return;
    }
    notices.stream().distinct().forEach(each -> listener.accept(each.getKey(), each.getValue()));
    for (NodeSpec node : pipeline.nodes()) {
      waitingFor(node.name()).forEach(text -> listener.accept(node.name(), text));
    }
  }

  /** For a plan: what the node's next run has to complete. */
  public synchronized List<String> notesOn(String node) {
    List<String> notes = new ArrayList<>(waitingFor(node));
    if (batches.containsKey(node)) {
      notes.add(
          "its last run is unfinished; the next leaves out the rows that it knows to be committed");
    }
    return notes;
  }

  private List<String> waitingFor(String reader) {
    Map<String, Integer> missed = new TreeMap<>();
    for (Series each : series) {
      if (each.owes(reader)) {
        missed.merge(
            each.producer(), each.deliveries().size() - each.takenBy(reader), Integer::sum);
      }
    }
    List<String> notes = new ArrayList<>();
    missed.forEach(
        (producer, runs) ->
            notes.add(
                "the rows of %s of '%s' are kept in %s until it runs, or is refreshed or removed"
                    .formatted(
                        runs == 1 ? "1 run" : runs + " runs",
                        producer,
                        pipeline.names().shown(folderOf("").toString()))));
    return notes;
  }

  /** The batches whose rows a later run may have to leave out. */
  synchronized Set<Long> hashedVersions() {
    Set<Long> versions = new HashSet<>();
    for (BegunBatch batch : batches.keySet().stream().map(this::lastOf).toList()) {
      versions.addAll(batch.hashes().values());
      versions.add(batch.transaction().version());
    }
    batches.values().forEach(own -> versions.addAll(own.get(0).hashesAfter().values()));
    return versions;
  }

  /** Deletes the rows that nothing needs. No node may be at work. */
  public synchronized void sweep() {
    if (!isInUse) {
      return;
    }
    Set<String> needed = new HashSet<>();
    series.forEach(each -> needed.addAll(each.deliveries()));
    batches.keySet().stream()
        .map(this::lastOf)
        .filter(this::awaitsDelivery)
        .forEach(batch -> needed.add(batch.delivery()));
    hashedVersions().forEach(version -> needed.add(BatchHashes.folderOf(version)));
    StoredWork.keepOnly(folderOf("").toFile(), needed);
  }

  private void deliver(BegunBatch batch, BegunBatch before) {
    Series current = find(batch.series()).orElseThrow();
    current.deliveries().add(batch.delivery());
    for (Series earlier : series) {
      if (!earlier.producer().equals(current.producer()) || earlier.id().equals(current.id())) {
        continue;
      }
      if (done.contains(current.producer()) && earlier.id().equals(before.series())) {
        // A continuous run has computed it again, and its readers need only the latest rows.
        for (String reader : earlier.readers().keySet()) {
          current.readers().putIfAbsent(reader, earlier.owes(reader) ? 0 : 1);
        }
        earlier.readers().clear();
      }
      earlier.readers().keySet().retainAll(earlier.owed());
    }
  }

  private void markTaken(String reader, Set<String> deliveries) {
    for (Series each : series) {
      for (int index = each.takenBy(reader); index < each.deliveries().size(); index++) {
        if (deliveries.contains(each.deliveries().get(index))) {
          each.readers().replace(reader, index + 1);
        }
      }
    }
  }

  private void adopt(Series old, Map<String, String> names) {
    String producer = names.getOrDefault(old.producer(), "");
    Series kept = new Series(old.id(), producer, old.deliveries(), Map.of());
    for (String reader : old.readers().keySet()) {
      String name = names.get(reader);
      if (name != null && pipeline.lineageOf(name).handedOver().contains(producer)) {
        kept.readers().put(name, old.takenBy(reader));
      } else if (old.owes(reader)) {
        notices.add(
            Map.entry(
                pipeline.name(),
                "the rows of '%s' that '%s' had missed are forgotten, since it no longer takes them"
                    .formatted(old.producer(), reader)));
      }
    }
    if (!producer.isEmpty()) {
      series.add(kept);
    }
  }

  private void save() {
    isInUse = true;
    series.removeIf(each -> each.readers().isEmpty() && !isCurrent(each));
    Set<String> names = new HashSet<>(batches.keySet());
    for (Series each : series) {
      names.add(each.producer());
      names.addAll(each.readers().keySet());
    }
    Map<String, List<String>> sinks = new TreeMap<>();
    names.forEach(name -> sinks.put(name, StoredWork.keysOf(pipeline.node(name))));
    StoredWork stored = new StoredWork(sinks, batches, series);
    String text = stored.toString();
    if (!text.equals(saved)) {
      // If the empty record cannot be deleted, it says the same.
      file.write(stored);
      if (names.isEmpty()) {
        FileUtils.deleteQuietly(StoredWork.pathOf(pipeline).toFile());
      }
      saved = text;
    }
  }

  /** Whether its producer may still add to it. */
  private boolean isCurrent(Series one) {
    List<BegunBatch> own = batchesOf(one.producer());
    if (own.isEmpty()) {
      return false;
    }
    BegunBatch last = lastOf(one.producer());
    // One that has committed nothing may yet be withdrawn.
    return last.series().equals(one.id())
        || (last.written().isEmpty() && own.get(0).series().equals(one.id()));
  }

  private BegunBatch lastOf(String node) {
    return batchesOf(node).get(batchesOf(node).size() - 1);
  }

  private Optional<Series> find(String id) {
    return series.stream().filter(each -> each.id().equals(id)).findFirst();
  }

  private boolean isRead(String node) {
    return pipeline.lineage().values().stream()
        .anyMatch(below -> below.handedOver().contains(node));
  }
}
