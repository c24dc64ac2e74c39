package io.sluice.format.delta.logstore;

import io.delta.storage.S3SingleDriverLogStore;
import io.delta.storage.internal.PathLock;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.filesystem.Folders;
import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.commons.lang3.ThreadUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStreamBuilder;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * The log store of S3. Delta's own looks for the object and then uploads, so two drivers can take
 * one version. This one uploads with {@code If-None-Match}, and the server refuses the second.
 *
 * <p>S3A's exceptions are known by name, since hadoop-aws need not be on the class path.
 */
public final class ConditionalS3LogStore extends S3SingleDriverLogStore {
  private static final String IF_ABSENT = "fs.option.create.conditional.overwrite";
  private static final int UPLOADS = 10;

  /** From another file system, from S3A with the feature off, and for the answers 400 and 501. */
  private static final Set<String> REFUSALS =
      Set.of(
          "IllegalArgumentException",
          "PathIOException",
          "AWSBadRequestException",
          "AWSUnsupportedFeatureException");

  private static final PathLock THREADS = new PathLock();
  private static final Set<List<String>> CONDITIONAL_BUCKETS = ConcurrentHashMap.newKeySet();

  /** Delta calls this. */
  public ConditionalS3LogStore(Configuration configuration) {
    super(configuration);
  }

  @Override
  public void write(Path path, Iterator<String> lines, Boolean overwrite, Configuration settings)
      throws IOException {
    if (overwrite) {
      super.write(path, lines, true, settings);
      return;
    }
    // Whole, because closing the stream after a failure would upload a part of the commit.
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    lines.forEachRemaining(
        line -> content.writeBytes((line + "\n").getBytes(StandardCharsets.UTF_8)));
    FileSystem files = path.getFileSystem(settings);
    Path object = files.makeQualified(path);
    checkServer(files, object.getParent());
    try {
      // With these two, a server that is careless with the header is no worse than under Delta's.
      THREADS.acquire(object);
      try {
        if (files.exists(object)) {
          throw new FileAlreadyExistsException(object.getName());
        }
        create(files, object, content.toByteArray());
      } finally {
        THREADS.release(object);
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("It was interrupted while it waited to commit");
    }
  }

  /** A server may ignore the header in silence, so the first write to a bucket tries it out. */
  public void checkServer(FileSystem files, Path folder) throws IOException {
    List<String> bucket =
        List.of(
            files.getUri().toString(),
            files.getConf().get("fs.s3a.endpoint", ""),
            files.getConf().get("fs.s3a.create.conditional.enabled", ""));
    if (CONDITIONAL_BUCKETS.contains(bucket)) {
      return;
    }
    Path probe = createTempPath(new Path(folder, "sluice"));
    try {
      Optional<String> problem = tryOut(files, probe);
      if (problem.isPresent()) {
        throw notConditional(folder, problem.get());
      }
    } finally {
      Folders.deleteQuietly(List.of(probe), files.getConf());
    }
    CONDITIONAL_BUCKETS.add(bucket);
  }

  private static Optional<String> tryOut(FileSystem files, Path probe) throws IOException {
    try {
      create(files, probe, new byte[] {'1'});
    } catch (IOException | IllegalArgumentException refused) {
      if (!REFUSALS.contains(refused.getClass().getSimpleName())) {
        throw refused;
      }
      files.create(probe, true).close(); // If this fails too, the condition was not the cause.
      return Optional.of("a conditional upload failed: " + Refusals.reason(refused));
    }
    try {
      create(files, probe, new byte[] {'2'});
      return Optional.of("the server ignores If-None-Match");
    } catch (FileAlreadyExistsException asItShould) {
      return Optional.empty();
    }
  }

  /** The client repeats a request whose answer was lost, so after an error the object decides. */
  private static void create(FileSystem files, Path object, byte[] content) throws IOException {
    for (int upload = 1; ; upload++) {
      try {
        FSDataOutputStreamBuilder<?, ?> request = files.createFile(object);
        request.must(IF_ABSENT, true);
        try (OutputStream stream = request.build()) {
          stream.write(content);
        }
        return;
      } catch (IOException failure) {
        Optional<byte[]> stored = readBack(files, object, failure);
        if (stored.isPresent() && Arrays.equals(stored.get(), content)) {
          return;
        }
        if (stored.isPresent()) {
          throw new FileAlreadyExistsException(object.getName());
        }
        if (upload == UPLOADS || !metAnotherUpload(failure)) {
          throw failure;
        }
        ThreadUtils.sleepQuietly(
            Duration.ofMillis(ThreadLocalRandom.current().nextLong(50L * upload)));
      }
    }
  }

  private static Optional<byte[]> readBack(FileSystem files, Path object, IOException failure)
      throws IOException {
    try (InputStream stream = files.open(object)) {
      return Optional.of(stream.readAllBytes());
    } catch (FileNotFoundException missing) {
      return Optional.empty();
    } catch (IOException unreadable) {
      failure.addSuppressed(unreadable);
      throw failure;
    }
  }

  /** S3 answers 409 while a rival's upload is under way, and that one may yet fail. */
  private static boolean metAnotherUpload(IOException failure) {
    return failure.getClass().getSimpleName().equals("AWSBadRequestException")
        && String.valueOf(failure.getMessage()).contains("Status Code: 409");
  }

  private static PipelineException notConditional(Path folder, String problem) {
    return new Refusals(folder.toString())
        .of(
            ErrorCode.STORAGE_FAILED,
            "this storage cannot keep two drivers from overwriting each other's commits, because "
                + problem,
            "Nothing was committed. If only one driver writes at a time, declare that with --conf %s=%s. Otherwise upgrade the server, or name a log store that excludes rivals."
                .formatted(
                    DefaultLogStores.keyFor(folder.toUri().getScheme()),
                    S3SingleDriverLogStore.class.getName()));
  }
}
