package io.sluice.ingest.landing;

import io.sluice.options.TimeSpans;
import io.sluice.spec.FileOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.connector.read.streaming.ReadLimit;

/** In which order a stream takes its unread files, and how many at a time. */
record BatchLimits(int files, long bytes, boolean latestFirst, long age, int cached) {
  static BatchLimits of(FileOptions options) {
    return new BatchLimits(
        options.get("maxfilespertrigger").map(Integer::parseInt).orElse(Integer.MAX_VALUE),
        options.get("maxbytespertrigger").map(JavaUtils::byteStringAsBytes).orElse(Long.MAX_VALUE),
        options.isOn("latestfirst"),
        options
            .get("maxfileage")
            .flatMap(TimeSpans::parse)
            .map(Duration::toMillis)
            .orElse(Long.MAX_VALUE),
        options.get("maxcachedfiles").map(Integer::parseInt).orElse(10_000));
  }

  /** Spark hands this back with each trigger, unless that is to take all. */
  ReadLimit readLimit() {
    return isLimited() ? ReadLimit.maxFiles(files) : ReadLimit.allAvailable();
  }

  /** As in Spark, a file's age counts from the time of the newest file that was taken. */
  List<FileStatus> ordered(List<FileStatus> unread, long newest) {
    Comparator<FileStatus> byTime = Comparator.comparingLong(FileStatus::getModificationTime);
    boolean takesAnyAge = latestFirst && isLimited();
    return unread.stream()
        .filter(file -> takesAnyAge || newest - file.getModificationTime() <= age)
        .sorted((latestFirst ? byTime.reversed() : byTime).thenComparing(FileStatus::getPath))
        .toList();
  }

  /** Takes at least one file, however large. */
  List<FileStatus> take(Deque<FileStatus> waiting, boolean takesAll) {
    List<FileStatus> batch = new ArrayList<>();
    long size = 0;
    while (!waiting.isEmpty()) {
      size += waiting.getFirst().getLen();
      if (!takesAll && !batch.isEmpty() && (batch.size() >= files || size > bytes)) {
        break;
      }
      batch.add(waiting.removeFirst());
    }
    return batch;
  }

  /** Leaves the files that the next batches may take without listing the folder again. */
  void trim(Deque<FileStatus> waiting) {
    while (waiting.size() > (latestFirst ? 0 : cached)) {
      waiting.removeLast();
    }
  }

  private boolean isLimited() {
    return files < Integer.MAX_VALUE || bytes < Long.MAX_VALUE;
  }
}
