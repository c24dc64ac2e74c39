package io.sluice.run.python;

import io.sluice.catalyst.Sessions;
import io.sluice.definition.python.Interpreter;
import io.sluice.error.Location;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Gives a pipeline its Python if it has any. Loading it again ends the earlier process. */
public final class PythonLauncher implements Interpreter.Launcher, AutoCloseable {
  private final Function<Interpreter.Project, SparkSession> sessions;
  private final Function<String, Optional<String>> settings;
  private volatile @Nullable PythonInterpreter interpreter;

  public PythonLauncher(SparkSession session) {
    this(project -> session, PythonInterpreter.settingsOf(session));
  }

  /** For a Spark that has yet to start, with the settings that it will have. */
  public PythonLauncher(
      Function<Interpreter.Project, SparkSession> sessions,
      Function<String, Optional<String>> settings) {
    this.settings = settings;
    this.sessions = sessions;
  }

  @Override
  public synchronized Interpreter launch(Interpreter.Project project) {
    close();
    PythonProcess process = new PythonProcess(project, settings);
    try {
      process.requirePySpark();
      interpreter = new PythonInterpreter(project, sessions.apply(project), process);
      return interpreter;
    } catch (RuntimeException failure) {
      process.close();
      throw failure;
    }
  }

  /** Where the files have read data outside any dataset's function. */
  public synchronized List<Location> importReads() {
    return interpreter == null ? List.of() : interpreter.importReads();
  }

  /** Without the lock: Python may ask while {@link #close} waits for it. */
  @Override
  public boolean hasDataSource(String name) {
    PythonInterpreter last = interpreter;
    return last != null && Sessions.hasPythonSource(last.session(), name);
  }

  @Override
  public synchronized void close() {
    if (interpreter != null) {
      interpreter.close();
    }
  }
}
