package io.sluice.faults;

import io.sluice.faults.Call.Verb;
import io.sluice.faults.Fault.Kind;
import io.sluice.testing.TestSpark;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Constructor;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.util.Optional;
import org.apache.commons.io.function.IOSupplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.DelegateToFileSystem;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FSError;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FsConstants;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;
import org.apache.spark.sql.SparkSession;

/** The local disk, failing as a {@link Disk} says and in the ways that Hadoop's own class does. */
class FaultyFileSystem extends RawLocalFileSystem {
  private static final ThreadLocal<Boolean> IS_IN_CALL = ThreadLocal.withInitial(() -> false);

  /** It has this in place of both the local disk and the tests' remote store. */
  static final SparkSession SESSION = TestSpark.session().newSession();

  static {
    SESSION.conf().set("fs.file.impl", FaultyFileSystem.class.getName());
    SESSION.conf().set("fs.file.impl.disable.cache", true);
    SESSION.conf().set("fs.AbstractFileSystem.file.impl", Context.class.getName());
    SESSION.conf().set("fs.remote.impl", Remote.class.getName());
    SESSION.conf().set("fs.remote.impl.disable.cache", true);
  }

  /** Its log store overwrites a file in place, as Azure's does. */
  static final class Remote extends FaultyFileSystem {
    @Override
    public URI getUri() {
      return URI.create("remote:///");
    }

    @Override
    public String getScheme() {
      return "remote";
    }
  }

  /** For Delta's default log store and Spark's checkpoints. */
  static final class Context extends DelegateToFileSystem {
    Context(URI place, Configuration configuration) throws IOException, URISyntaxException {
      super(FsConstants.LOCAL_FS_URI, new FaultyFileSystem(), configuration, "file", false);
    }
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    return call(Verb.STATUS, path, () -> super.getFileStatus(path));
  }

  /** Hadoop's would start a process, as {@link #setPermission} would. */
  @Override
  public FileStatus getFileLinkStatus(Path path) throws IOException {
    return getFileStatus(path);
  }

  @Override
  public void setPermission(Path path, FsPermission permission) {}

  @Override
  public boolean exists(Path path) throws IOException {
    return call(Verb.STATUS, path, () -> super.exists(path));
  }

  @Override
  public FileStatus[] listStatus(Path folder) throws IOException {
    return call(Verb.LIST, folder, () -> super.listStatus(folder));
  }

  @Override
  public boolean mkdirs(Path folder) throws IOException {
    return call(Verb.MKDIRS, folder, () -> super.mkdirs(folder));
  }

  @Override
  public boolean mkdirs(Path folder, FsPermission permission) throws IOException {
    return call(Verb.MKDIRS, folder, () -> super.mkdirs(folder, permission));
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    return call(Verb.RENAME, to, () -> super.rename(from, to));
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    return call(Verb.DELETE, path, () -> super.delete(path, recursive));
  }

  @Override
  public FSDataInputStream open(Path file, int buffer) throws IOException {
    return new FSDataInputStream(
        new Input(file, call(Verb.OPEN, file, () -> super.open(file, buffer))));
  }

  @Override
  public FSDataOutputStream create(
      Path file, boolean overwrite, int buffer, short copies, long block, Progressable progress)
      throws IOException {
    return call(
        Verb.CREATE, file, () -> super.create(file, overwrite, buffer, copies, block, progress));
  }

  @Override
  public FSDataOutputStream create(
      Path file,
      FsPermission permission,
      boolean overwrite,
      int buffer,
      short copies,
      long block,
      Progressable progress)
      throws IOException {
    return create(file, overwrite, buffer, copies, block, progress);
  }

  @Override
  protected OutputStream createOutputStreamWithMode(
      Path file, boolean append, FsPermission permission) throws IOException {
    return new Output(file, super.createOutputStreamWithMode(file, append, permission));
  }

  /** What Hadoop calls on its own way through a call is part of that call. */
  private <T> T call(Verb verb, Path path, IOSupplier<T> real) throws IOException {
    if (IS_IN_CALL.get()) {
      return real.get();
    }
    Optional<Kind> fault = faultOf(verb, path, false);
    IS_IN_CALL.set(true);
    try {
      if (fault.isEmpty()) {
        return real.get();
      }
      if (fault.get() == Kind.AFTER && real.get() instanceof OutputStream created) {
        created.close();
      }
    } finally {
      IS_IN_CALL.remove();
    }
    throw fault.get() == Kind.READ_ONLY && verb == Verb.CREATE
        ? new FileNotFoundException("%s (%s)".formatted(pathToFile(path), fault.get().reason()))
        : new IOException(fault.get().reason());
  }

  private Optional<Kind> faultOf(Verb verb, Path path, boolean repeats) {
    return IS_IN_CALL.get()
        ? Optional.empty()
        : Disk.faultOf(verb, pathToFile(path).toPath(), repeats);
  }

  /** On a local disk Hadoop reports a stream's failure as an Error, which few expect. */
  private void failStream(Kind fault) throws IOException {
    IOException failure = new IOException(fault.reason());
    if (this instanceof Remote) {
      throw failure;
    }
    try {
      Constructor<FSError> hidden = FSError.class.getDeclaredConstructor(Throwable.class);
      hidden.setAccessible(true);
      throw hidden.newInstance(failure);
    } catch (ReflectiveOperationException changed) {
      throw new LinkageError("Hadoop's FSError has changed", changed);
    }
  }

  private final class Output extends OutputStream {
    private final Path file;
    private final OutputStream real;
    private boolean hasWritten;
    private boolean isClosed;

    Output(Path file, OutputStream real) {
      this.file = file;
      this.real = real;
    }

    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      Kind fault = faultOf(Verb.WRITE, file, hasWritten).orElse(null);
      hasWritten = true;
      if (fault == null || fault == Kind.AFTER) {
        real.write(bytes, offset, length);
      } else if (fault == Kind.CRASH || fault == Kind.FULL) {
        real.write(bytes, offset, length / 2);
      }
      if (fault != null) {
        failStream(fault);
      }
    }

    /** A store that uploads at the end leaves nothing of a file if that fails. */
    @Override
    public void close() throws IOException {
      if (isClosed) {
        return;
      }
      isClosed = true;
      real.close();
      Optional<Kind> fault = faultOf(Verb.CLOSE, file, false);
      if (fault.isPresent()) {
        if (fault.get() == Kind.BEFORE) {
          Files.deleteIfExists(pathToFile(file).toPath());
        }
        throw new IOException(fault.get().reason());
      }
    }
  }

  private final class Input extends FSInputStream {
    private final Path file;
    private final FSDataInputStream real;
    private boolean hasRead;

    Input(Path file, FSDataInputStream real) {
      this.file = file;
      this.real = real;
    }

    @Override
    public int read() throws IOException {
      beforeRead();
      return real.read();
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      beforeRead();
      return real.read(bytes, offset, length);
    }

    @Override
    public void seek(long position) throws IOException {
      real.seek(position);
    }

    @Override
    public long getPos() throws IOException {
      return real.getPos();
    }

    @Override
    public boolean seekToNewSource(long position) {
      return false;
    }

    @Override
    public void close() throws IOException {
      real.close();
    }

    private void beforeRead() throws IOException {
      Optional<Kind> fault = faultOf(Verb.READ, file, hasRead);
      hasRead = true;
      if (fault.isPresent()) {
        failStream(fault.get());
      }
    }
  }
}
