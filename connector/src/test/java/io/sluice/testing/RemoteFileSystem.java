package io.sluice.testing;

import java.net.URI;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * The local disk under the scheme {@code remote}, which Sluice treats as it would an object store.
 */
public final class RemoteFileSystem extends RawLocalFileSystem {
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
