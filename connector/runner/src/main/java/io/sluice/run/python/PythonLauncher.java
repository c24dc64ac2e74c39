package io.sluice.run.python;

import io.sluice.catalyst.Sessions;
import io.sluice.definition.python.Interpreter;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Gives a pipeline its Python if it has any. Loading it again ends the earlier process. */
public final class PythonLauncher implements Interpreter.Launcher, AutoCloseable {
  private final Function<Interpreter.Project, SparkSession> sessions;
  private @Nullable PythonInterpreter interpreter;

  public PythonLauncher(Function<Interpreter.Project, SparkSession> sessions) {
    this.sessions = sessions;
  }

  @Override
  public synchronized Interpreter launch(Interpreter.Project project) {
    close();
    interpreter = new PythonInterpreter(project, sessions.apply(project));
    return interpreter;
  }

  @Override
  public synchronized boolean hasDataSource(String name) {
    return interpreter != null && Sessions.hasPythonSource(interpreter.session(), name);
  }

  @Override
  public synchronized void close() {
    if (interpreter != null) {
      interpreter.close();
    }
  }
}
