package io.sluice.storage;

import io.delta.storage.S3SingleDriverLogStore;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStreamBuilder;
import org.apache.hadoop.fs.Path;

/**
 * A store that a user has configured, which tells what it has committed. It is Delta's default for
 * S3, except in the bucket "conditional".
 */
public final class WatchedS3LogStore extends S3SingleDriverLogStore {
  private static final List<Path> COMMITS = new CopyOnWriteArrayList<>();
  private static final Map<String, Runnable> RIVALS = new ConcurrentHashMap<>();

  public WatchedS3LogStore(Configuration configuration) {
    super(configuration);
  }

  static long commitsTo(String table) {
    return COMMITS.stream().filter(commit -> tableOf(commit).equals(table)).count();
  }

  /** The rival runs after the store has found the next version free, and before it uploads. */
  static void duringNextCommit(String table, Runnable rival) {
    RIVALS.put(table, rival);
  }

  @Override
  public void write(
      Path path, Iterator<String> actions, Boolean overwrite, Configuration configuration)
      throws IOException {
    if (!path.getName().matches("\\d{20}(\\.json)?")) {
      super.write(path, actions, overwrite, configuration);
      return;
    }
    Iterator<String> raced =
        IteratorUtils.transformedIterator(
            actions,
            line -> {
              Runnable rival = RIVALS.remove(tableOf(path));
              if (rival != null) {
                rival.run();
              }
              return line;
            });
    if (path.toUri().getHost().equals("conditional")) {
      writeIfAbsent(path, raced, configuration);
    } else {
      super.write(path, raced, overwrite, configuration);
    }
    COMMITS.add(path);
  }

  /** With the header If-None-Match, so that the server decides. */
  private static void writeIfAbsent(Path path, Iterator<String> lines, Configuration configuration)
      throws IOException {
    byte[] content = (StringUtils.join(lines, "\n") + "\n").getBytes(StandardCharsets.UTF_8);
    FSDataOutputStreamBuilder<?, ?> request = path.getFileSystem(configuration).createFile(path);
    request.must("fs.option.create.conditional.overwrite", true);
    try (OutputStream object = request.build()) {
      object.write(content);
    } catch (IOException failure) {
      throw failure.getClass().getSimpleName().equals("RemoteFileChangedException")
          ? new FileAlreadyExistsException(path.toString())
          : failure;
    }
  }

  private static String tableOf(Path commit) {
    return commit.getParent().getParent().toString();
  }
}
