package io.sluice.testing;

import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * The local disk under the scheme {@code remote}, which Sluice treats as it would an object store.
 */
public final class RemoteFileSystem extends RawLocalFileSystem {
  /** A folder name that nobody may list. */
  public static final String FORBIDDEN = "guarded_quarantine";

  private static final AtomicInteger OPEN = new AtomicInteger();
  private static final AtomicInteger MOST_OPEN = new AtomicInteger();

  private static final Map<String, AtomicInteger> RENAMES_LEFT = new ConcurrentHashMap<>();

  /** Fails the n-th move of a data file into a target, once. */
  public static void failRename(TestTable target, int nth) {
    RENAMES_LEFT.put(target.folder().toString(), new AtomicInteger(nth));
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    AtomicInteger left = RENAMES_LEFT.get(to.getParent().toUri().getPath());
    if (left != null && left.decrementAndGet() == 0) {
      throw new IOException("power cut");
    }
    return super.rename(from, to);
  }

  /** The most files that were open for writing at once while an action ran. */
  public static int mostOpenFilesDuring(Runnable action) {
    OPEN.set(0);
    MOST_OPEN.set(0);
    action.run();
    return MOST_OPEN.get();
  }

  @Override
  protected java.io.OutputStream createOutputStreamWithMode(
      Path file, boolean append, FsPermission permission) throws IOException {
    java.io.OutputStream stream = super.createOutputStreamWithMode(file, append, permission);
    MOST_OPEN.accumulateAndGet(OPEN.incrementAndGet(), Math::max);
    return new org.apache.commons.io.output.ProxyOutputStream(stream) {
      private boolean closed;

      @Override
      public void close() throws IOException {
        OPEN.addAndGet(closed ? 0 : -1);
        closed = true;
        super.close();
      }
    };
  }

  @Override
  public FileStatus[] listStatus(Path folder) throws IOException {
    if (folder.toString().contains(FORBIDDEN)) {
      throw new java.nio.file.AccessDeniedException(folder.toString());
    }
    return super.listStatus(folder);
  }

  @Override
  public URI getUri() {
    return URI.create("remote:///");
  }

  @Override
  public String getScheme() {
    return "remote";
  }

  /** Object stores have none, and Hadoop would start a process for each. */
  @Override
  public void setPermission(Path path, FsPermission permission) {}
}
