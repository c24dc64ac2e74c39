package io.sluice.provenance.resume;

import java.util.Map;
import java.util.Set;

/**
 * What a batch has read, in a form that can be stored.
 *
 * @param query hashes of the parts of its query; one that has all of them gives the same rows
 * @param tables the version of each Delta table, by its id
 * @param files a hash of each plain file's path, size and time
 * @param deliveries the folders, by name, of the rows that other nodes have handed to it
 */
public record InputMark(
    Set<String> query, Map<String, Long> tables, Set<String> files, Set<String> deliveries) {
  public InputMark withDeliveries(Set<String> others) {
    return new InputMark(query, tables, files, others);
  }
}
